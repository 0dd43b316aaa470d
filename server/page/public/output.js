// The list of output. Only the lines in view are in the document.
import { byId, clamp, counted, element } from './dom.js';
import { countLeading, formatTime } from './run.js';
import { plainText, styledText } from './terminal.js';

/** @import { Line } from './lines.js' */
/** @import { Clock } from './run.js' */

const LINE_HEIGHT = 19; // as in style.css
const LONGEST_SHOWN = 4000;

export class Output {
  #box = byId('output');
  #list = byId('lines');
  #selected = -1;
  #presentEvent = 0;
  #shown;
  #clock;
  /** @type {Map<Line, HTMLElement>} */
  #rows = new Map();

  /**
   * @param {Line[]} lines
   * @param {Clock} clock
   * @param {boolean} isCut
   * @param {(line: Line) => void} go
   */
  constructor(lines, clock, isCut, go) {
    this.#shown = lines;
    this.#clock = clock;
    const filter = byId('filter', HTMLInputElement);
    const applyFilter = () => {
      const wanted = filter.value.toLowerCase();
      const passes = (/** @type {Line} */ { text }) =>
        plainText(text).toLowerCase().includes(wanted);
      this.#showLines(wanted ? lines.filter(passes) : lines);
      const part = wanted ? `${this.#shown.length.toLocaleString('en')} of ` : '';
      const total = `${isCut ? 'the last ' : ''}${counted(lines.length, 'line')}`;
      byId('line-count').textContent = part + total;
    };
    filter.addEventListener('input', applyFilter);
    applyFilter();

    new ResizeObserver(() => this.#draw()).observe(this.#box);
    this.#box.addEventListener('scroll', () => this.#draw());
    this.#list.addEventListener('click', ({ clientY }) => {
      if (getSelection()?.toString()) return; // the user is copying text
      this.#select(Math.floor((clientY - this.#list.getBoundingClientRect().top) / LINE_HEIGHT));
      go(this.#shown[this.#selected]);
    });
    this.#box.addEventListener('keydown', (event) => {
      const page = Math.floor(this.#box.clientHeight / LINE_HEIGHT);
      const far = this.#shown.length;
      /** @type {Record<string, number | undefined>} */
      const strides = {
        ArrowUp: -1,
        ArrowDown: 1,
        PageUp: -page,
        PageDown: page,
        Home: -far,
        End: far,
      };
      const stride = strides[event.key];
      if (stride) this.#select((this.#selected < 0 ? this.#written() : this.#selected) + stride);
      else if (event.key === 'Enter' && this.#selected >= 0) go(this.#shown[this.#selected]);
      else return;
      event.preventDefault();
    });
  }

  /** @param {number} event the last that has happened @param {boolean} reveal */
  showPresent(event, reveal) {
    this.#presentEvent = event;
    if (reveal) {
      this.#selected = -1;
      this.#box.scrollTop = this.#written() * LINE_HEIGHT - this.#box.clientHeight / 2;
    }
    this.#draw();
  }

  #written() {
    return countLeading(this.#shown, ({ event }) => event <= this.#presentEvent);
  }

  /** @param {Line[]} lines */
  #showLines(lines) {
    this.#shown = lines;
    this.#list.style.height = `${lines.length * LINE_HEIGHT}px`;
    this.showPresent(this.#presentEvent, true);
  }

  /** @param {number} index */
  #select(index) {
    this.#selected = Math.min(Math.max(index, 0), this.#shown.length - 1);
    const top = this.#selected * LINE_HEIGHT;
    const box = this.#box;
    box.scrollTop = clamp(box.scrollTop, top + LINE_HEIGHT - box.clientHeight, top);
    this.#draw();
  }

  /** @param {Line} line */
  #makeRow({ text, event, process }) {
    // After a carriage return, a terminal writes over what it had.
    const visible = text.slice(text.lastIndexOf('\r', text.length - 2) + 1);
    const cut = visible.length > LONGEST_SHOWN ? `${visible.slice(0, LONGEST_SHOWN)}…` : visible;
    const time = formatTime(this.#clock.timeOf(event));
    const attributes = {
      class: 'line',
      role: 'option',
      'data-time': time,
      title: `Process ${process}`,
    };
    return element('div', attributes, ...styledText(cut));
  }

  // A row that stays in view keeps its element, and so any text that is selected in it.
  #draw() {
    const first = Math.max(0, Math.floor(this.#box.scrollTop / LINE_HEIGHT));
    const inView = this.#shown.slice(first, first + this.#box.clientHeight / LINE_HEIGHT + 2);
    const written = this.#written();
    for (const [line, row] of this.#rows) {
      if (inView.includes(line)) continue;
      row.remove();
      this.#rows.delete(line);
    }
    inView.forEach((line, offset) => {
      const index = first + offset;
      const row = this.#rows.get(line) ?? this.#makeRow(line);
      if (!row.isConnected) this.#list.insertBefore(row, this.#list.children[offset] ?? null);
      this.#rows.set(line, row);
      row.id = `line-${index}`;
      row.style.top = `${index * LINE_HEIGHT}px`;
      row.classList.toggle('future', index >= written);
      row.classList.toggle('next', index === written);
      row.setAttribute('aria-selected', String(index === this.#selected));
      row.setAttribute('aria-posinset', String(index + 1));
      row.setAttribute('aria-setsize', String(this.#shown.length));
    });
    this.#box.setAttribute('aria-activedescendant', `line-${this.#selected}`);
  }
}
