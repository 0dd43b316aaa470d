// A long list whose rows are all equally tall. Only those in view are in the document.
import { clamp, element } from './dom.js';

/**
 * @template T
 * @typedef {object} ListOptions
 * @property {number} rowHeight in pixels, as in the style sheet
 * @property {(item: T) => HTMLElement} makeRow
 * @property {(row: HTMLElement, item: T, index: number) => void} updateRow
 * @property {(item: T, clicked?: Element) => void} choose by a click, or by Enter
 * @property {(item: T) => void} [onSelect] by the user
 * @property {() => number} [home] where the keys start while nothing is selected
 */

/** @template T */
export class List {
  /** @type {T[]} */
  items = [];
  selected = -1;
  #box;
  #options;
  #sheet = element('div', { class: 'sheet', role: 'presentation' });
  /** @type {Map<T, HTMLElement>} */
  #rows = new Map();

  /** @param {HTMLElement} box @param {ListOptions<T>} options */
  constructor(box, options) {
    this.#box = box;
    this.#options = options;
    box.append(this.#sheet);
    new ResizeObserver(() => this.draw()).observe(box);
    box.addEventListener('scroll', () => this.draw());
    box.addEventListener('keydown', (event) => this.#press(event));
    this.#sheet.addEventListener('click', ({ target }) => {
      if (!getSelection()?.isCollapsed && getSelection()?.containsNode(box, true)) return; // a copy
      const clicked = /** @type {Element} */ (target);
      const found = [...this.#rows].find(([, row]) => row.contains(clicked));
      if (!found) return;
      this.#pick(this.items.indexOf(found[0]));
      options.choose(found[0], clicked);
    });
  }

  /** The selected item stays so, if it is still there. @param {T[]} items */
  show(items) {
    this.selected = this.selected < 0 ? -1 : items.indexOf(this.items[this.selected]);
    this.items = items;
    this.#sheet.style.height = `${items.length * this.#options.rowHeight}px`;
    this.draw();
  }

  /** Selects an item, and brings it into view. @param {number} index or -1 for none */
  select(index) {
    this.selected = index;
    const { rowHeight } = this.#options;
    const box = this.#box;
    const top = index * rowHeight;
    if (index >= 0) box.scrollTop = clamp(box.scrollTop, top + rowHeight - box.clientHeight, top);
    this.draw();
  }

  /** @param {T} item */
  isInView(item) {
    return this.#rows.has(item);
  }

  /** @param {number} index */
  centre(index) {
    this.#box.scrollTop = index * this.#options.rowHeight - this.#box.clientHeight / 2;
    this.draw();
  }

  /**
   * Lets a search box drive the list. Enter chooses the selected match, and then each next one.
   * @param {HTMLInputElement} input
   * @param {(item: T) => boolean} [isMatch]
   */
  driveFrom(input, isMatch = () => true) {
    /** @type {T | undefined} */
    let chosen;
    input.addEventListener('input', () => (chosen = undefined));
    input.addEventListener('keydown', (event) => {
      if (event.isComposing || event.key === 'Home' || event.key === 'End') return;
      if (event.key !== 'Enter') return this.#press(event);
      const { items, selected } = this;
      const stride = event.shiftKey ? -1 : 1;
      const unselected = event.shiftKey ? -1 : 0;
      const first =
        selected < 0 ? unselected : selected + (items[selected] === chosen ? stride : 0);
      for (let passed = 0; passed < items.length; passed++) {
        const index = (first + passed * stride + items.length) % items.length;
        if (!isMatch(items[index])) continue;
        chosen = items[index];
        this.#pick(index);
        return this.#options.choose(chosen);
      }
    });
  }

  /** @param {number} index */
  #pick(index) {
    if (!this.items.length) return;
    this.select(clamp(index, 0, this.items.length - 1));
    this.#options.onSelect?.(this.items[this.selected]);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const page = Math.floor(this.#box.clientHeight / this.#options.rowHeight);
    const far = this.items.length + 1;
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
    const { selected } = this;
    if (stride) this.#pick((selected < 0 ? (this.#options.home?.() ?? -1) : selected) + stride);
    else if (event.key === 'Enter' && selected >= 0) this.#options.choose(this.items[selected]);
    else return;
    event.preventDefault();
  }

  // A row that stays in view keeps its element, and so any text that is selected in it.
  draw() {
    const { rowHeight, makeRow, updateRow } = this.#options;
    const box = this.#box;
    const first = Math.max(0, Math.floor(box.scrollTop / rowHeight));
    const inView = this.items.slice(first, first + box.clientHeight / rowHeight + 2);
    for (const [item, row] of this.#rows) {
      if (inView.includes(item)) continue;
      row.remove();
      this.#rows.delete(item);
    }
    box.removeAttribute('aria-activedescendant');
    inView.forEach((item, offset) => {
      const index = first + offset;
      const row = this.#rows.get(item) ?? makeRow(item);
      if (!row.isConnected) this.#sheet.insertBefore(row, this.#sheet.children[offset] ?? null);
      this.#rows.set(item, row);
      row.id = `${box.id}-${index}`;
      row.style.top = `${index * rowHeight}px`;
      row.setAttribute('aria-selected', String(index === this.selected));
      if (index === this.selected) box.setAttribute('aria-activedescendant', row.id);
      updateRow(row, item, index);
    });
  }
}
