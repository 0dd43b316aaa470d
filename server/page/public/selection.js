// The selected test: where a click on it leads, and what the lanes and the output keep to.
import { showDetails } from './details.js';
import { byId, element } from './dom.js';
import { placeOf } from './run.js';
import { isDuring, mainAttempt } from './suite.js';
import { Tree } from './tree.js';

/** @import { Choice } from './details.js' */
/** @import { Lanes } from './lanes.js' */
/** @import { Subject } from './outline.js' */
/** @import { Present, Run } from './run.js' */
/** @import { Suite, Test } from './suite.js' */
/** @import { TestOutput } from './test-output.js' */
/** @import { Travel } from './travel.js' */
/** @import { Why } from './why.js' */

/** @param {Subject} subject @returns {Choice | undefined} */
function choiceOf(subject) {
  if (subject.kind === 'file' || subject.kind === 'others') return undefined;
  if (subject.kind === 'test') return { ...subject, failure: subject.test.failures.at(-1) };
  if (subject.kind !== 'attempt') return subject;
  const failure = subject.test.failures.find(
    ({ point }) => point && isDuring(subject.attempt, placeOf(point)),
  );
  return { ...subject, failure };
}

export class Selection {
  #run;
  #suite;
  #panes;
  #tree;
  /** @type {Choice} */
  #choice = {};
  /** @type {Test | undefined} */
  #kept;

  /**
   * @param {{ run: Run, suite: Suite }} recording
   * @param {{ travel: Travel, lanes: Lanes, testOutput: TestOutput, why: Why }} panes
   */
  constructor({ run, suite }, panes) {
    this.#run = run;
    this.#suite = suite;
    this.#panes = panes;
    this.#tree = new Tree(suite, {
      select: (subject) => {
        const choice = choiceOf(subject);
        this.#select(choice);
        if (choice) panes.why.select(choice.failure);
      },
      choose: () => this.#go(),
    });
    byId('to-failure').addEventListener('click', () => this.#go());
    byId('to-cause').addEventListener('click', () => panes.why.ofFailure(this.#choice.failure));
    byId('to-start').addEventListener('click', () => this.#goToEdge('start'));
    byId('to-end').addEventListener('click', () => this.#goToEdge('end'));
    byId('keep').addEventListener('click', () =>
      this.#keepTo(this.#kept ? undefined : this.#choice.test),
    );
    byId('kept').addEventListener('click', () => this.#keepTo(undefined));
  }

  /** The selection follows the present, unless the page keeps to a test. @param {Present} present */
  follow(present) {
    const { test: selected, failure: shown } = this.#choice;
    const failure = [shown, ...this.#run.failures].find(
      (each) => each && [each, ...each.related].some(({ point }) => point === present.point),
    );
    const isInSelected = selected?.attempts.some((attempt) => isDuring(attempt, present));
    const running = isInSelected ? selected : this.#suite.testAt(present);
    const test = failure ? this.#suite.testOf(failure) : running;
    const here = test ?? failure;
    this.#tree.showPresent(here);
    this.#panes.why.follow(failure, test?.failures.at(-1));
    if (!here || this.#kept || here === (selected ?? shown)) return;
    this.#select({ test, failure: failure ?? test?.failures.at(-1) });
    this.#tree.reveal(here);
  }

  /** @param {Choice} [choice] */
  #select(choice) {
    if (!choice) return;
    this.#choice = choice;
    showDetails(this.#suite, choice);
    this.#panes.lanes.markTest(choice.test);
    if (this.#kept && this.#kept !== choice.test) this.#keepTo(choice.test);
  }

  #go() {
    const { test, failure, error } = this.#choice;
    if (error?.point) this.#panes.travel.toPoint(error.point);
    else if (failure) this.#panes.travel.toFailure(failure);
    else if (test?.status !== 'skipped') this.#goToEdge('start');
  }

  /** @param {'start' | 'end'} edge */
  #goToEdge(edge) {
    const { test, attempt } = this.#choice;
    if (test) this.#panes.travel.toPoint((attempt ?? mainAttempt(test))[edge]);
  }

  /** @param {Test | undefined} test */
  #keepTo(test) {
    this.#kept = test;
    byId('keep').setAttribute('aria-pressed', String(Boolean(test)));
    byId('kept').hidden = !test;
    byId('kept').replaceChildren(element('span', {}, `Only “${test?.name}”`));
    this.#panes.lanes.keepTo(test);
    this.#panes.testOutput.keepTo(test);
  }
}
