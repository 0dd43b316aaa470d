// A lane for each process and Worker, along the run's time.
import { byId, clamp, element } from './dom.js';
import { baseName, formatTime, placeOf } from './run.js';
import { plainText } from './terminal.js';

/** @import { Line } from './lines.js' */
/** @import { Clock, Lane, Place, Process, Run } from './run.js' */

const SVG = 'http://www.w3.org/2000/svg';
const HEIGHT = 36;
const BUSY_FLOOR = 25;
const BUSY_HEIGHT = 15;
const IO_HEIGHT = 7;
const TALLEST_BYTES = 1e6;
const MOST_RULER_MARKS = 8;
const FIRST_SIGNAL_STATUS = 129;

/** @param {number} share */
const percent = (share) => `${share * 100}%`;

/** @param {number} x @param {number} y @param {number} width @param {number} height */
const box = (x, y, width, height) => (height ? `M${x} ${y}h${width}v${height}h${-width}z` : '');

/** @param {number} duration */
function drawRuler(duration) {
  const power = 10 ** Math.floor(Math.log10(duration / MOST_RULER_MARKS));
  const step = power * ([1, 2, 5].find((n) => duration / power / n <= MOST_RULER_MARKS) ?? 10);
  const digits = clamp(3 - Math.floor(Math.log10(step)), 0, 4);
  const marks = element('div', {});
  for (let ms = 0; ms < duration - step / 2; ms += step) {
    const mark = element('span', {}, formatTime(ms, digits));
    mark.style.left = percent(ms / duration);
    marks.append(mark);
  }
  byId('ruler').append(marks);
}

/** Each process comes below its parent. @param {Run} run */
function inTreeOrder({ processes, lanes }) {
  const children = Map.groupBy(processes, ({ parent }) => parent);
  const lanesOf = Map.groupBy(lanes, ({ process }) => process);
  /** @type {(parent: number | null, depth: number) => { lane: Lane, depth: number }[]} */
  const below = (parent, depth) =>
    (children.get(parent) ?? []).flatMap(({ id }) => [
      ...(lanesOf.get(id) ?? []).map((lane) => ({ lane, depth: depth + Math.sign(lane.thread) })),
      ...below(id, depth + 1),
    ]);
  return below(null, 0);
}

/** The runtime's own options are left out, and the usual ones' values. @param {string[]} argv */
function fromScript(argv) {
  const takesValue =
    /^(-r|-C|--require|--import|--(experimental-)?loader|--conditions|-cp|-classpath|--(class|module)-path|--add-\w+)$/;
  const script = argv.findIndex(
    (word, index) => index > 0 && !word.startsWith('-') && !takesValue.test(argv[index - 1]),
  );
  return argv.slice(Math.max(script, 0));
}

/** @param {Process} process @param {number} thread @param {Run['failures']} failures */
function labelOf({ id, argv, status, complete, workers }, thread, failures) {
  // Runners end their idle workers with a signal, so that alone is nothing to point at.
  const exitedBadly = status !== null && status > 0 && status < FIRST_SIGNAL_STATUS;
  const failed = exitedBadly || failures.some(({ process }) => process === id);
  const worker = workers.find((candidate) => candidate.thread === thread);
  const words = worker ? [worker.url || 'Worker'] : fromScript(argv);
  const unknown = complete ? 'no exit status is known' : 'not recorded to its end';
  const ending = status === null ? unknown : `exit status ${status}`;
  return element(
    'div',
    { class: 'label', title: worker ? worker.url : `${argv.join(' ')}\n${ending}` },
    element('b', { class: failed && !worker ? 'failed' : '' }, worker ? `W${worker.id}` : `${id}`),
    element('span', {}, words.map(baseName).join(' ')),
  );
}

/** @param {Lane} lane @param {number} slices @param {Set<number>} slicesWithOutput */
function chartOf({ firstSlice, busyPercent, bytes }, slices, slicesWithOutput) {
  const busyHeight = (/** @type {number} */ busy) => (Math.min(busy, 100) / 100) * BUSY_HEIGHT;
  const ioHeight = (/** @type {number} */ count) =>
    Math.min(1, Math.log1p(count) / Math.log(TALLEST_BYTES)) * IO_HEIGHT;
  const outline = busyPercent.map((busy) => `V${BUSY_FLOOR - busyHeight(busy)}h1`).join('');
  const shapes = {
    life: box(firstSlice, 3, busyPercent.length, HEIGHT - 6),
    busy: `M${firstSlice} ${BUSY_FLOOR}${outline}V${BUSY_FLOOR}z`,
    io: bytes.map((count, i) => box(firstSlice + i, BUSY_FLOOR + 1, 2, ioHeight(count))).join(''),
    output: Array.from(slicesWithOutput, (slice) => box(slice, 3, 3, 6)).join(''),
  };
  const chart = document.createElementNS(SVG, 'svg');
  chart.setAttribute('viewBox', `0 0 ${slices} ${HEIGHT}`);
  chart.setAttribute('preserveAspectRatio', 'none');
  for (const [name, shape] of Object.entries(shapes)) {
    const path = chart.appendChild(document.createElementNS(SVG, 'path'));
    path.setAttribute('class', name);
    path.setAttribute('d', shape);
  }
  return chart;
}

/**
 * The pointer or the arrow keys move a cursor, and a click or Enter goes there.
 * @param {string} name @param {Clock} clock @param {(share: number) => void} go
 */
function trackOf(name, clock, go) {
  const track = element('div', {
    class: 'track',
    role: 'slider',
    tabindex: '0',
    'aria-label': name,
  });
  let cursor = 0;
  const aim = (/** @type {number} */ share) => {
    cursor = clamp(share, 0, 1);
    track.style.setProperty('--cursor', percent(cursor));
    track.title = formatTime(cursor * clock.duration);
    track.setAttribute('aria-valuenow', String(Math.round(cursor * 100)));
    track.setAttribute('aria-valuetext', track.title);
  };
  const follow = (/** @type {MouseEvent} */ { clientX }) => {
    const { left, width } = track.getBoundingClientRect();
    aim((clientX - left) / width);
  };
  aim(0);
  track.addEventListener('pointermove', follow);
  track.addEventListener('click', (event) => {
    follow(event);
    go(cursor);
  });
  track.addEventListener('keydown', (event) => {
    /** @type {Record<string, number | undefined>} */
    const strides = {
      ArrowLeft: -0.01,
      ArrowRight: 0.01,
      PageUp: -0.1,
      PageDown: 0.1,
      Home: -1,
      End: 1,
    };
    const stride = strides[event.key];
    if (stride) aim(cursor + stride);
    else if (event.key === 'Enter') go(cursor);
    else return;
    event.preventDefault();
  });
  return track;
}

export class Lanes {
  #box = byId('lanes');
  #clock;
  /** @type {Map<string, HTMLElement>} */
  #rows = new Map();

  /**
   * @param {Run} run
   * @param {Clock} clock
   * @param {Line[]} lines
   * @param {{ toEvent: (place: Place) => void, toPoint: (point: string) => void }} go
   */
  constructor(run, clock, lines, go) {
    this.#clock = clock;
    drawRuler(clock.duration);
    const linesOf = Map.groupBy(lines, ({ process }) => process);
    for (const { lane, depth } of inTreeOrder(run)) {
      const { process, thread } = lane;
      const written = (!thread && linesOf.get(process)) || [];
      const slices = written.map(({ event }) => Math.floor(clock.shareOf(event) * run.slices));
      const name = thread ? `A Worker of process ${process}` : `Process ${process}`;
      const track = trackOf(name, clock, (share) => {
        const event = clamp(clock.eventAt(share), lane.firstEvent, lane.lastEvent);
        go.toEvent({ process, thread, event });
      });
      track.append(chartOf(lane, run.slices, new Set(slices)));
      const row = element(
        'div',
        { class: 'lane' },
        labelOf(run.processes[process - 1], thread, run.failures),
        track,
      );
      row.style.setProperty('--depth', String(depth));
      this.#rows.set(`${process}.${thread}`, row);
    }
    for (const { point, test, message, guessed } of run.failures) {
      const title = `${guessed ? '(a guess) ' : ''}${test ?? plainText(message)}`;
      if (point) this.#mark(point, title, go.toPoint);
    }
    this.#box.replaceChildren(...this.#rows.values());
  }

  /** @param {string} point @param {string} title @param {(point: string) => void} go */
  #mark(point, title, go) {
    const { process, thread, event } = placeOf(point);
    const mark = element('i', { class: 'failure', title });
    mark.style.left = percent(this.#clock.shareOf(event));
    mark.addEventListener('click', (click) => {
      click.stopPropagation();
      go(point);
    });
    this.#rows.get(`${process}.${thread}`)?.lastElementChild?.append(mark);
  }

  /** @param {Place} place @param {boolean} moving */
  showPlayhead({ process, thread, event }, moving) {
    const row = this.#rows.get(`${process}.${thread}`);
    this.#box.style.setProperty('--playhead', percent(this.#clock.shareOf(event)));
    this.#box.classList.toggle('moving', moving);
    if (moving || row?.hasAttribute('aria-current')) return;
    this.#box.querySelector('[aria-current]')?.removeAttribute('aria-current');
    row?.setAttribute('aria-current', 'true');
    row?.scrollIntoView({ block: 'nearest' });
  }
}
