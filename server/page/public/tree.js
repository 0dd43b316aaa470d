// The tree of files and tests, with its search and its totals.
import { byId, counted, element } from './dom.js';
import { List } from './list.js';
import { findBranch, hasChildren, outlineOf, visibleBranches } from './outline.js';
import { makeRow, statusIcon } from './rows.js';
import { folded } from './search.js';
import { STATUSES, countByStatus } from './suite.js';

/** @import { Branch, Subject } from './outline.js' */
/** @import { Failure } from './run.js' */
/** @import { Status, Suite, Test } from './suite.js' */

const ROW_HEIGHT = 24; // as in tests.css

export class Tree {
  #search = byId('search', HTMLInputElement);
  #suite;
  /** @type {List<Branch>} */
  #list;
  #on;
  /** @type {Branch[]} */
  #roots = [];
  /** @type {Status | undefined} */
  #status;
  /** @type {Test | Failure | undefined} */
  #present;
  /** @type {Test | Failure | undefined} */
  #selected;

  /**
   * @param {Suite} suite
   * @param {{ select: (subject: Subject) => void, choose: (subject: Subject) => void }} on
   */
  constructor(suite, on) {
    this.#suite = suite;
    this.#on = on;
    this.#list = new List(byId('tree'), {
      rowHeight: ROW_HEIGHT,
      makeRow,
      updateRow: (row, branch) => this.#updateRow(row, branch),
      choose: (branch, clicked) => this.#choose(branch, clicked),
      onSelect: ({ subject }) => this.#select(subject),
    });
    this.#search.addEventListener('input', () => this.#arrange());
    this.#list.driveFrom(this.#search, ({ subject }) => ['test', 'stray'].includes(subject.kind));
    byId('tree').addEventListener('keydown', (event) => this.#press(event));
    this.#showTotals();
    this.#arrange();
  }

  /** Marks the row that the present is in. @param {Test | Failure | undefined} present */
  showPresent(present) {
    this.#present = present;
    this.#list.draw();
  }

  /** Selects its row, unless the search hides that. @param {Test | Failure} wanted */
  reveal(wanted) {
    this.#selected = wanted;
    const branch = findBranch(this.#roots, wanted);
    const selected = this.#list.items[this.#list.selected];
    if (branch && selected?.parent === branch) return;
    for (let above = branch?.parent; above; above = above.parent) above.isOpen = true;
    this.#showRows();
    const index = branch ? this.#list.items.indexOf(branch) : -1;
    if (branch && !this.#list.isInView(branch)) this.#list.centre(index);
    this.#list.select(index);
  }

  /** @param {Subject} subject */
  #select(subject) {
    if (subject.kind === 'stray') this.#selected = subject.failure;
    else if ('test' in subject && subject.test) this.#selected = subject.test;
    this.#on.select(subject);
  }

  #showTotals() {
    const counts = countByStatus(this.#suite.tests);
    for (const status of STATUSES.filter((each) => counts[each])) {
      const icon = statusIcon(status);
      icon.setAttribute('aria-hidden', 'true');
      const button = element(
        'button',
        { 'aria-pressed': 'false', 'data-status': status, title: `Show only the ${status} tests` },
        icon,
        `${counts[status].toLocaleString('en')} ${status}`,
      );
      button.addEventListener('click', () => {
        this.#status = this.#status === status ? undefined : status;
        for (const each of byId('totals').querySelectorAll('button')) {
          each.setAttribute('aria-pressed', String(each.dataset.status === this.#status));
        }
        this.#arrange();
      });
      byId('totals').append(button);
    }
  }

  #arrange() {
    const words = folded(this.#search.value).match(/\S+/g) ?? [];
    this.#roots = outlineOf(this.#suite, { words, status: this.#status });
    byId('tree').scrollTop = 0;
    this.#showRows();
    const isNarrowed = words.length > 0 || Boolean(this.#status);
    if (this.#selected && !isNarrowed) this.reveal(this.#selected);
    const total = this.#suite.tests.length;
    const shown = this.#roots.reduce(
      (sum, { subject }) => sum + (subject.kind === 'file' ? subject.tests.length : 0),
      0,
    );
    const part = shown < total ? `${shown.toLocaleString('en')} of ` : '';
    byId('test-count').textContent = total ? part + counted(total, 'test') : '';
    byId('no-match').hidden = this.#roots.length > 0 || !isNarrowed;
  }

  #showRows() {
    this.#list.show(visibleBranches(this.#roots));
  }

  /** @param {HTMLElement} row @param {Branch} branch */
  #updateRow(row, branch) {
    const { subject } = branch;
    const own =
      subject.kind === 'test' ? subject.test : subject.kind === 'stray' && subject.failure;
    row.setAttribute('aria-current', String(own === this.#present));
    if (hasChildren(branch)) row.setAttribute('aria-expanded', String(branch.isOpen));
  }

  /** @param {Branch} branch */
  #toggle(branch) {
    branch.isOpen = !branch.isOpen;
    this.#showRows();
  }

  /** @param {Branch} branch @param {Element} [clicked] */
  #choose(branch, clicked) {
    const { subject } = branch;
    const onlyFolds = subject.kind === 'file' || subject.kind === 'others';
    if (onlyFolds || clicked?.matches('.twisty')) this.#toggle(branch);
    else this.#on.choose(subject);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const branch = this.#list.items[this.#list.selected];
    const opens = event.key === 'ArrowRight';
    if (!branch || event.altKey || !(opens || event.key === 'ArrowLeft')) return;
    event.preventDefault();
    if (hasChildren(branch) && branch.isOpen !== opens) return this.#toggle(branch);
    const next = opens ? branch.children[0] : branch.parent;
    if (!next) return;
    this.#list.select(this.#list.items.indexOf(next));
    this.#select(next.subject);
  }
}
