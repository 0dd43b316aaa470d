// Draws what happened in a lane, and the ruler above the lanes.
import { byId, clamp, element } from './dom.js';
import { formatTime } from './run.js';

/** @import { Line } from './lines.js' */
/** @import { Clock, Lane } from './run.js' */
/** @import { Attempt } from './suite.js' */

const SVG = 'http://www.w3.org/2000/svg';
const WIDTH = 1000;
const HEIGHT = 30; // as in style.css
const BUSY = { floor: 18, height: 11 };
const IO_HEIGHT = 4;
const TALLEST_BYTES = 1e6;
const RULER_MARK_PIXELS = 64;

/** The part of the run's time that the lanes show. */
export class View {
  /** @param {Clock} clock */
  constructor(clock, from = 0, until = clock.duration) {
    this.clock = clock;
    this.from = from;
    this.length = until - from;
  }

  /** From 0 to 1, if it is in view. @param {number} event */
  shareOf(event) {
    return (this.clock.timeOf(event) - this.from) / this.length;
  }

  /** @param {number} share */
  timeAt(share) {
    return this.from + share * this.length;
  }
}

/** @param {number} share */
export const percent = (share) => `${share * 100}%`;

/** @param {number} x @param {number} y @param {number} width @param {number} height */
const box = (x, y, width, height) => (height ? `M${x} ${y}h${width}v${height}h${-width}z` : '');

/** @param {View} view */
export function drawRuler({ from, length }) {
  const most = clamp(byId('ruler-marks').clientWidth / RULER_MARK_PIXELS, 2, 12);
  const power = 10 ** Math.floor(Math.log10(length / most));
  const step = power * ([1, 2, 5].find((n) => length / power / n <= most) ?? 10);
  const digits = clamp(3 - Math.floor(Math.log10(step)), 0, 6);
  const marks = [];
  for (let n = Math.ceil(from / step); n * step < from + length * (1 - 0.75 / most); n++) {
    const mark = element('span', {}, formatTime(n * step, digits, step < 1000));
    mark.style.left = percent((n * step - from) / length);
    marks.push(mark);
  }
  byId('ruler-marks').replaceChildren(...marks);
}

// However many things there are, a strip has at most one box for each column.
/** @param {[from: number, until: number][]} ranges as shares @param {number} y */
function strip(ranges, y, leastWidth = 3) {
  const ends = new Float32Array(WIDTH);
  for (const [from, until] of ranges) {
    if (until < 0 || from >= 1) continue;
    const column = Math.max(0, Math.floor(from * WIDTH));
    ends[column] = Math.max(ends[column], Math.min(until, 1) * WIDTH - 1, column + leastWidth);
  }
  return ends.reduce((path, end, x) => (end ? path + box(x, y, end - x, 4) : path), '');
}

/** @param {Lane} lane */
function activityOf({ firstSlice, busyPercent, bytes }) {
  const top = (/** @type {number} */ busy) => BUSY.floor - Math.min(busy / 100, 1) * BUSY.height;
  const ioHeight = (/** @type {number} */ count) =>
    Math.min(1, Math.log1p(count) / Math.log(TALLEST_BYTES)) * IO_HEIGHT;
  const outline = busyPercent.map((busy) => `V${top(busy)}h1`).join('');
  return {
    life: box(firstSlice, 2, busyPercent.length, HEIGHT - 4),
    busy: `M${firstSlice} ${BUSY.floor}${outline}V${BUSY.floor}z`,
    io: bytes.map((count, i) => box(firstSlice + i, BUSY.floor + 1, 1.5, ioHeight(count))).join(''),
  };
}

/**
 * @param {View} view
 * @param {{ lane: Lane, slices: number, lines: Line[], attempts: Attempt[] }} content
 */
export function chartOf(view, { lane, slices, lines, attempts }) {
  const chart = document.createElementNS(SVG, 'svg');
  chart.setAttribute('viewBox', `0 0 ${WIDTH} ${HEIGHT}`);
  chart.setAttribute('preserveAspectRatio', 'none');
  const draw = (/** @type {string} */ name, /** @type {string} */ shape) => {
    const path = chart.appendChild(document.createElementNS(SVG, 'path'));
    path.setAttribute('class', name);
    path.setAttribute('d', shape);
    return path;
  };
  const sliceMs = view.clock.duration / slices;
  const toView = `scale(${WIDTH / view.length} 1) translate(${-view.from}) scale(${sliceMs} 1)`;
  for (const [name, shape] of Object.entries(activityOf(lane))) {
    draw(name, shape).setAttribute('transform', toView);
  }
  /** @type {(first: number, last?: number) => [number, number]} */
  const range = (first, last = first) => [view.shareOf(first), view.shareOf(last)];
  const written = lines.map(({ event }) => range(event));
  draw('output', strip(written, 2));
  for (const status of ['passed', 'unfinished', 'failed']) {
    const ranges = attempts
      .filter((attempt) => attempt.status === status)
      .map(({ firstEvent, lastEvent }) => range(firstEvent, Math.min(lastEvent, lane.lastEvent)));
    draw(status, strip(ranges, HEIGHT - 6));
  }
  return chart;
}
