// The list of output, with its filter.
import { byId, counted, element } from './dom.js';
import { List } from './list.js';
import { countLeading, formatTime } from './run.js';
import { folded } from './search.js';
import { plainText, styledText } from './terminal.js';

/** @import { Line } from './lines.js' */
/** @import { Clock } from './run.js' */

const LINE_HEIGHT = 19; // as in style.css
const LONGEST_SHOWN = 4000;

export class Output {
  #filter = byId('filter', HTMLInputElement);
  #presentEvent = 0;
  #all;
  #kept;
  #isCut;
  #clock;
  /** @type {List<Line>} */
  #list;

  /**
   * @param {Line[]} lines
   * @param {Clock} clock
   * @param {boolean} isCut
   * @param {(line: Line) => void} go
   */
  constructor(lines, clock, isCut, go) {
    this.#all = this.#kept = lines;
    this.#isCut = isCut;
    this.#clock = clock;
    this.#list = new List(byId('output'), {
      rowHeight: LINE_HEIGHT,
      makeRow: (line) => this.#makeRow(line),
      updateRow: (row, line, index) => this.#updateRow(row, index),
      choose: go,
      home: () => this.#written(),
    });
    this.#list.driveFrom(this.#filter);
    this.#filter.addEventListener('input', () => this.#applyFilter());
    this.#applyFilter();
  }

  /** @param {Line[]} [lines] or else all of them */
  keepTo(lines = this.#all) {
    this.#kept = lines;
    this.#applyFilter();
  }

  /** @param {number} event the last that has happened @param {boolean} reveal */
  showPresent(event, reveal) {
    this.#presentEvent = event;
    if (reveal) {
      this.#list.selected = -1;
      this.#list.centre(this.#written());
    }
    this.#list.draw();
  }

  #applyFilter() {
    const wanted = folded(this.#filter.value);
    const passes = (/** @type {Line} */ { text }) => folded(plainText(text)).includes(wanted);
    const shown = wanted ? this.#kept.filter(passes) : this.#kept;
    this.#list.show(shown);
    this.showPresent(this.#presentEvent, true);
    const part = shown === this.#all ? '' : `${shown.length.toLocaleString('en')} of `;
    const total = `${this.#isCut ? 'the last ' : ''}${counted(this.#all.length, 'line')}`;
    byId('line-count').textContent = part + total;
  }

  #written() {
    return countLeading(this.#list.items, ({ event }) => event <= this.#presentEvent);
  }

  /** @param {Line} line */
  #makeRow({ text, event, process }) {
    // After a carriage return, a terminal writes over what it had.
    const visible = text.slice(text.lastIndexOf('\r', text.length - 2) + 1);
    const cut = visible.length > LONGEST_SHOWN ? `${visible.slice(0, LONGEST_SHOWN)}…` : visible;
    const attributes = {
      class: 'line',
      role: 'option',
      'data-time': formatTime(this.#clock.timeOf(event)),
      title: `Printed by process ${process}`,
    };
    return element('div', attributes, ...styledText(cut));
  }

  /** @param {HTMLElement} row @param {number} index */
  #updateRow(row, index) {
    const written = this.#written();
    row.classList.toggle('future', index >= written);
    row.classList.toggle('next', index === written);
    row.setAttribute('aria-posinset', String(index + 1));
    row.setAttribute('aria-setsize', String(this.#list.items.length));
  }
}
