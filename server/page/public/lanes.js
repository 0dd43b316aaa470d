// A lane for each process and Worker, along the run's time.
import { View, chartOf, drawRuler, percent } from './chart.js';
import { byId, clamp, element } from './dom.js';
import { Labels } from './labels.js';
import { formatTime, guessLabel, placeOf } from './run.js';
import { isDuring, laneKey } from './suite.js';
import { plainText } from './terminal.js';

/** @import { Line } from './lines.js' */
/** @import { Clock, Failure, Lane, Place, Run } from './run.js' */
/** @import { Suite, Test } from './suite.js' */

// When the lanes keep to a test, they show this much of its length on either side.
const MARGIN = 0.08;
const LEAST_MARGIN_MS = 0.05;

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

/**
 * The pointer or the arrow keys move a cursor, and a click or Enter goes there.
 * @param {string} name @param {(share: number) => string} describe @param {(share: number) => void} go
 */
function trackOf(name, describe, go) {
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
    track.title = describe(cursor);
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
  #run;
  #suite;
  #labels;
  #linesOf;
  #go;
  #view;
  /** @type {Map<string, HTMLElement>} */
  #rows = new Map();
  /** @type {Place | undefined} */
  #present;
  /** @type {Test | undefined} */
  #marked;

  /**
   * @param {{ run: Run, suite: Suite, clock: Clock, lines: Line[] }} recording
   * @param {{ toEvent: (place: Place) => void, toFailure: (failure: Failure) => void }} go
   */
  constructor({ run, suite, clock, lines }, go) {
    this.#run = run;
    this.#suite = suite;
    this.#labels = new Labels(run, suite);
    this.#linesOf = Map.groupBy(lines, ({ process }) => process);
    this.#go = go;
    this.#view = new View(clock);
    new ResizeObserver(() => drawRuler(this.#view)).observe(byId('ruler'));
    this.#box.addEventListener('keydown', (event) => this.#changeLane(event));
    this.keepTo();
  }

  /** Shows only a test's lanes and its time. @param {Test} [test] or else the whole run */
  keepTo(test) {
    const { clock } = this.#view;
    this.#view = test ? this.#viewOf(test) : new View(clock);
    drawRuler(this.#view);
    const shown = inTreeOrder(this.#run).filter(({ lane }) => !test || this.#serves(lane, test));
    const rows = shown.map(({ lane, depth }) => {
      const row = this.#makeRow(lane, test);
      row.style.setProperty('--depth', String(depth - shown[0].depth));
      return /** @type {const} */ ([laneKey(lane), row]);
    });
    this.#rows = new Map(rows);
    for (const failure of this.#run.failures) this.#markFailure(failure);
    this.#box.replaceChildren(...this.#rows.values());
    this.#offerToTab(rows[0]?.[1]);
    this.markTest(this.#marked);
    if (this.#present) this.showPlayhead(this.#present, false);
  }

  /** Shades the time in which a test ran. @param {Test} [test] */
  markTest(test) {
    this.#marked = test;
    for (const band of this.#box.querySelectorAll('.band')) band.remove();
    for (const attempt of test?.attempts ?? []) {
      const band = element('i', { class: 'band' });
      band.style.left = percent(this.#view.shareOf(attempt.firstEvent));
      band.style.right = percent(1 - this.#view.shareOf(this.#endOf(attempt)));
      this.#rows.get(laneKey(attempt))?.lastElementChild?.prepend(band);
    }
  }

  /** @param {Place} place @param {boolean} moving */
  showPlayhead(place, moving) {
    const row = this.#rows.get(laneKey(place));
    this.#box.style.setProperty('--playhead', percent(this.#view.shareOf(place.event)));
    this.#box.classList.toggle('moving', moving);
    if (moving) return;
    this.#present = place;
    if (row?.hasAttribute('aria-current')) return;
    this.#box.querySelector('[aria-current]')?.removeAttribute('aria-current');
    row?.setAttribute('aria-current', 'true');
    row?.scrollIntoView({ block: 'nearest' });
    if (row && !this.#box.contains(document.activeElement)) this.#offerToTab(row);
  }

  /** @param {Test['attempts'][0]} attempt */
  #endOf(attempt) {
    const lane = this.#run.lanes.find((each) => laneKey(each) === laneKey(attempt));
    return Math.min(attempt.lastEvent, Math.max(lane?.lastEvent ?? 0, attempt.firstEvent));
  }

  /** @param {Test} test */
  #viewOf({ attempts }) {
    const { clock } = this.#view;
    const from = clock.timeOf(attempts[0].firstEvent);
    const until = clock.timeOf(Math.max(...attempts.map((attempt) => this.#endOf(attempt))));
    const margin = Math.max((until - from) * MARGIN, LEAST_MARGIN_MS);
    return new View(clock, Math.max(0, from - margin), until + margin);
  }

  /** A test has its own lanes, and those that began below them while it ran.
   * @param {Lane} lane @param {Test} test */
  #serves(lane, { attempts }) {
    if (attempts.some((attempt) => laneKey(attempt) === laneKey(lane))) return true;
    if (this.#suite.attemptsIn(lane).length) return false;
    const { processes } = this.#run;
    for (let process = lane.process; process; process = processes[process - 1].parent ?? 0) {
      const began = { process, event: lane.firstEvent };
      if (attempts.some((each) => isDuring(each, { ...began, thread: each.thread }))) return true;
    }
    return false;
  }

  /** @param {Lane} lane @param {Test} [kept] */
  #makeRow(lane, kept) {
    const { process, thread } = lane;
    const view = this.#view;
    const eventAt = (/** @type {number} */ share) => view.clock.eventAt(view.timeAt(share));
    const { label, description } = this.#labels.of(lane, kept?.file.path);
    const track = trackOf(
      description,
      (share) => {
        const test = this.#suite.testAt({ process, thread, event: eventAt(share) });
        return formatTime(view.timeAt(share)) + (test ? ` · ${test.name}` : '');
      },
      (share) => {
        const event = clamp(eventAt(share), lane.firstEvent, lane.lastEvent);
        this.#go.toEvent({ process, thread, event });
      },
    );
    const lines = (!thread && this.#linesOf.get(process)) || [];
    const attempts = this.#suite.attemptsIn(lane);
    track.append(chartOf(view, { lane, slices: this.#run.slices, lines, attempts }));
    return element('div', { class: 'lane' }, label, track);
  }

  /** @param {Failure} failure */
  #markFailure(failure) {
    if (!failure.point) return;
    const place = placeOf(failure.point);
    const file = failure.testFile ? `${this.#suite.shortPath(failure.testFile)} > ` : '';
    const name = failure.test ? file + failure.test : plainText(failure.message);
    const mark = element('i', { class: 'failure', title: guessLabel(failure) + name });
    mark.style.left = percent(this.#view.shareOf(place.event));
    mark.addEventListener('click', (click) => {
      click.stopPropagation();
      this.#go.toFailure(failure);
    });
    this.#rows.get(laneKey(place))?.lastElementChild?.append(mark);
  }

  /** Tab stops at one lane, however many there are. @param {Element} [row] */
  #offerToTab(row) {
    for (const each of this.#rows.values()) {
      each.lastElementChild?.setAttribute('tabindex', each === row ? '0' : '-1');
    }
  }

  /** @param {KeyboardEvent} event */
  #changeLane(event) {
    if (event.key !== 'ArrowUp' && event.key !== 'ArrowDown') return;
    event.preventDefault();
    const row = document.activeElement?.closest('.lane');
    const next = event.key === 'ArrowUp' ? row?.previousElementSibling : row?.nextElementSibling;
    if (!(next?.lastElementChild instanceof HTMLElement)) return;
    this.#offerToTab(next);
    next.lastElementChild.focus();
  }
}
