// The recording, as the server describes it.

/**
 * @typedef {object} Process
 * @property {number} id
 * @property {number | null} parent
 * @property {string[]} argv
 * @property {string} directory
 * @property {string} runtime
 * @property {number | null} status
 * @property {boolean} complete
 * @property {{ id: number, thread: number, url: string }[]} workers
 *
 * @typedef {object} Lane
 * @property {number} process
 * @property {number} thread
 * @property {number} firstEvent
 * @property {number} lastEvent
 * @property {number} firstSlice
 * @property {number[]} busyPercent
 * @property {number[]} bytes
 *
 * @typedef {{ relation: string, message: string, point: string | null }} RelatedError
 *
 * @typedef {object} Failure
 * @property {number} process
 * @property {string | null} test
 * @property {string} message
 * @property {string | null} point
 * @property {boolean} guessed
 * @property {string | null} file
 * @property {number | null} line
 * @property {string | null} testFile
 * @property {number | null} testLine
 * @property {RelatedError[]} related
 *
 * @typedef {object} Run
 * @property {string} file
 * @property {string[]} command
 * @property {number | null} status
 * @property {number} startedMs
 * @property {Process[]} processes
 * @property {Failure[]} failures
 * @property {{ message: string }[]} warnings
 * @property {[event: number, ms: number][]} clock
 * @property {Lane[]} lanes
 * @property {number} slices
 * @property {boolean} outputIsCut
 * @property {string} [trouble]
 *
 * @typedef {{ process: number, thread: number, event: number }} Place
 *
 * @typedef {object} Arrival
 * @property {string} point
 * @property {string} url
 * @property {number} lineNumber
 * @property {string} direction
 * @property {'start' | 'end'} [reached]
 * @property {string} [shortfall] why the move has ended before its goal
 *
 * @typedef {Place & Arrival} Present
 */

/**
 * How many items at the start of a sorted list pass a test.
 * @template T
 * @param {T[]} list
 * @param {(item: T) => boolean} test
 */
export function countLeading(list, test) {
  let low = 0;
  for (let high = list.length; low < high;) {
    const middle = (low + high) >>> 1;
    if (test(list[middle])) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Turns events into times and back. */
export class Clock {
  #events;
  #times;
  // A lane asks for thousands of times in order, so the last interval nearly always fits the next.
  #passed = 0;

  /** @param {Run} run */
  constructor({ clock }) {
    this.#events = clock.map(([event]) => event);
    this.#times = clock.map(([, ms]) => ms);
    this.duration = this.#times[clock.length - 1];
  }

  /** @param {number} value @param {number[]} from @param {number[]} to */
  #convert(value, from, to) {
    if (!(from[this.#passed - 1] <= value && value < from[this.#passed])) {
      this.#passed = countLeading(from, (each) => each <= value);
    }
    const before = Math.max(0, this.#passed - 1);
    const after = Math.min(this.#passed, from.length - 1);
    const part = (value - from[before]) / (from[after] - from[before] || Infinity);
    return to[before] + (to[after] - to[before]) * part;
  }

  /** @param {number} event */
  timeOf(event) {
    return this.#convert(event, this.#events, this.#times);
  }

  /** @param {number} ms */
  eventAt(ms) {
    return Math.floor(this.#convert(ms, this.#times, this.#events));
  }
}

/** A time since the run began. @param {number} ms */
export function formatTime(ms, digits = 3, staysInSeconds = false) {
  if (ms < 60_000 || staysInSeconds) return `${(ms / 1000).toFixed(digits)} s`;
  const seconds = String(Math.floor(ms / 1000) % 60).padStart(2, '0');
  return `${Math.floor(ms / 60_000)}:${seconds} min`;
}

/** @param {number} ms */
export function formatDuration(ms) {
  return ms < 999.5 ? `${ms.toFixed(ms < 9.95 ? 1 : 0)} ms` : formatTime(ms, 1);
}

/** @param {Failure} failure */
export function guessLabel({ guessed }) {
  return guessed ? '(a guess) ' : '';
}

/** @param {string} point */
export function placeOf(point) {
  const [process, thread, event] = point.split('.').map(Number);
  return { process, thread, event };
}

/** @param {string} path */
export function baseName(path) {
  return path.slice(path.lastIndexOf('/') + 1);
}

/** @param {string} url */
export function scriptName(url) {
  return baseName(url).replace(/(%[\dA-F]{2})+/gi, (bytes) =>
    String(new URLSearchParams(`x=${bytes}`).get('x')),
  );
}
