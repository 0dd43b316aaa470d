// The pane that says why: which question it shows, and the wait for the answer.
import { markStep, moveAmongSteps, showChain } from './chain.js';
import { selectedCallFrameId } from './controls.js';
import { byId, element } from './dom.js';
import { plainText } from './terminal.js';

/** @import { Chain, Step } from './chain.js' */
/** @import { Failure, Present, Run } from './run.js' */
/** @import { Travel } from './travel.js' */

/**
 * @typedef {object} Question
 * @property {{ failure?: number, point?: string, frame?: number, expression?: string }} params
 * @property {Failure} [failure]
 * @property {Chain} [chain] once it is known
 */

// The arrow keys pass over failures, and those should cost no replay.
const PASSING_MS = 200;

// A pane that was closed stays so in this tab, until the user asks for it.
const CLOSED_KEY = 'why-is-closed';

/** @param {Question} question */
function subjectOf({ failure, params: { expression, frame } }) {
  if (failure) return [plainText(failure.test ?? failure.message.split('\n')[0])];
  if (!expression) return ['this statement'];
  return [element('code', {}, expression), frame ? ' as that frame made its call' : ''];
}

/** @param {string} text @param {'waiting' | 'stopped' | 'trouble'} state */
function showState(text, state) {
  byId('why-wait').hidden = false;
  byId('why-wait').className = state;
  byId('why-state').textContent = text;
  byId('why-progress').hidden = byId('why-cancel').hidden = state !== 'waiting';
  byId('why-again').hidden = state === 'waiting';
}

export class Why {
  #run;
  #travel;
  /** @type {Question[]} the last is shown, and the others are those that led to it */
  #questions = [];
  /** @type {Map<Failure, Question>} */
  #ofFailures = new Map();
  /** @type {Failure | undefined} */
  #selected;
  /** @type {Step | undefined} the one that the present is at, or is on its way to */
  #step;
  #isGoingToStep = false;
  #point = '';
  #turn = 0; // of the answer that is awaited
  #isWaiting = false;
  #passing = 0;

  /** @param {Run} run @param {Travel} travel */
  constructor(run, travel) {
    this.#run = run;
    this.#travel = travel;
    travel.connection.listen('TimeTravel.whyProgress', ({ activity }) => {
      if (this.#isWaiting)
        showState(`${activity[0].toUpperCase()}${activity.slice(1)}…`, 'waiting');
    });
    travel.connection.listen('TimeTravel.whyAsked', (params) => this.#join(params));
    byId('ask-why').addEventListener('click', () => this.#ofTyped());
    byId('why-back').addEventListener('click', () => this.#goBack());
    byId('why-close').addEventListener('click', () => this.#close());
    byId('why-cancel').addEventListener('click', () => this.#cancel());
    byId('why-again').addEventListener('click', () => {
      this.#show();
      byId('why-cancel').focus();
    });
    byId('steps').addEventListener('keydown', moveAmongSteps);
  }

  /** @returns {Question | undefined} */
  get #question() {
    return this.#questions.at(-1);
  }

  /** @param {Failure} [failure] */
  ofFailure(failure) {
    if (!failure) return;
    const params = { failure: this.#run.failures.indexOf(failure) };
    /** @type {Question} */
    const question = this.#ofFailures.get(failure) ?? { failure, params };
    this.#ofFailures.set(failure, question);
    if (this.#question === question && (this.#isWaiting || question.chain)) return;
    this.#questions = [question];
    this.#show();
  }

  /** Asks of an expression in the frame that is selected in DevTools. @param {string} expression */
  ofValue(expression) {
    const frame = Number(selectedCallFrameId()?.split('.').at(-1) ?? 0);
    this.#follow({ point: this.#point, frame, expression });
  }

  /** The user has selected a row, which may have a failure. @param {Failure} [failure] */
  select(failure) {
    clearTimeout(this.#passing);
    this.#selected = failure;
    if (!failure || sessionStorage.getItem(CLOSED_KEY)) return;
    if (this.#ofFailures.get(failure)?.chain) this.ofFailure(failure);
    else this.#passing = setTimeout(() => this.ofFailure(failure), PASSING_MS);
  }

  /**
   * A chain gives way to that of another failure only if the present has come to the failure itself,
   * and not by one of the chain's own steps.
   * @param {Failure | undefined} here @param {Failure | undefined} ofTest that the present is in
   */
  follow(here, ofTest) {
    const failure = here ?? ofTest;
    const isNew = this.#question ? here && here !== this.#selected && !this.#step : failure;
    if (isNew) this.select(failure);
  }

  /** @param {Present} present */
  showPresent({ point }) {
    const staysAtStep = this.#isGoingToStep || point === this.#point;
    this.#isGoingToStep = false;
    this.#point = point;
    this.#markStep(staysAtStep ? this.#step : undefined);
  }

  /** Several steps may have one point, so a click says which is meant. @param {Step} [clicked] */
  #markStep(clicked) {
    const steps = this.#question?.chain?.steps ?? [];
    this.#step =
      steps.find((step) => step === clicked) ?? steps.find(({ point }) => point === this.#point);
    markStep(this.#step ? steps.indexOf(this.#step) : -1);
  }

  #ofTyped() {
    const box = byId('expression', HTMLInputElement);
    const failure = this.#selected ?? this.#run.failures[0];
    if (box.value.trim()) this.ofValue(box.value.trim());
    else if (failure) this.ofFailure(failure);
    else box.reportValidity();
  }

  /** A console has been asked `$why()`. @param {Question['params']} params */
  #join(params) {
    if (params.failure === undefined) this.#follow(params);
    else this.ofFailure(this.#run.failures[params.failure]);
  }

  /** @param {Question['params']} params */
  #follow(params) {
    const isSame = JSON.stringify(params) === JSON.stringify(this.#question?.params);
    if (!isSame) this.#questions.push({ params });
    this.#show();
  }

  #goBack() {
    this.#questions.pop();
    this.#show();
    if (byId('why-back').hidden) byId('why-close').focus();
  }

  #close() {
    this.#stopWaiting();
    this.#questions = [];
    sessionStorage.setItem(CLOSED_KEY, 'true');
    byId('why').hidden = true;
    byId('ask-why').focus();
  }

  #cancel() {
    this.#stopWaiting();
    showState('Cancelled.', 'stopped');
    byId('why-again').focus();
  }

  #stopWaiting() {
    clearTimeout(this.#passing);
    if (this.#isWaiting) this.#travel.connection.send('TimeTravel.cancelWhy').catch(() => {});
    this.#isWaiting = false;
    this.#turn++;
  }

  async #show() {
    const question = this.#question;
    if (!question) return;
    this.#stopWaiting();
    sessionStorage.removeItem(CLOSED_KEY);
    byId('why').hidden = false;
    byId('why-back').hidden = this.#questions.length < 2;
    byId('why-subject').replaceChildren(...subjectOf(question));
    byId('why-subject').title = byId('why-subject').textContent ?? '';
    if (!question.chain && !(await this.#ask(question))) return;
    this.#showAnswer(/** @type {Chain} */ (question.chain));
  }

  /** Resolves to whether the answer has come, and is still wanted. @param {Question} question */
  async #ask(question) {
    const turn = this.#turn;
    const hadFocus = byId('chain').contains(document.activeElement);
    this.#isWaiting = true;
    byId('chain').hidden = true;
    showState('Replaying…', 'waiting');
    if (hadFocus) byId('why-cancel').focus();
    try {
      question.chain = await this.#travel.connection.send('TimeTravel.why', question.params);
    } catch (error) {
      if (turn === this.#turn) showState(/** @type {Error} */ (error).message, 'trouble');
    }
    if (turn !== this.#turn) return false;
    this.#isWaiting = false;
    return Boolean(question.chain);
  }

  /** @param {Chain} chain */
  #showAnswer(chain) {
    const hadFocus = byId('why-wait').contains(document.activeElement);
    byId('why-wait').hidden = true;
    showChain(chain, {
      go: (step) => {
        this.#isGoingToStep = true;
        this.#markStep(step);
        this.#travel.toPoint(step.point);
      },
      ask: ({ point }, expression) => this.#follow({ point, frame: 0, expression }),
    });
    this.#markStep();
    if (hadFocus) byId('steps').querySelector('button')?.focus();
  }
}
