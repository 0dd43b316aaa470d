// Asks the server for moves, and shows what comes of them: progress, the present or a refusal.
import { Connection } from './connection.js';
import { showDirection } from './controls.js';
import { recordingId } from './library/api.js';
import { formatTime, scriptName } from './run.js';
import { clearNotice, showNotice, showStatus } from './status.js';

/** @import { Line } from './lines.js' */
/** @import { Clock, Failure, Place, Present, Run } from './run.js' */

const ENDED = recordingId
  ? 'The replay has ended. Reload the page to go on from here.'
  : 'reprise has stopped. Start it again for a new link.';

// One move may be several pieces of work, and the status should not flicker between them.
const SETTLING_MS = 200;

export class Travel {
  #run;
  #clock;
  #on;
  connection;
  #settling = 0;
  #hasEnded = false;
  #isGuess = false;
  #nextIsGuess = false;
  // What goes wrong during a move is told before the move's end, and must outlast that.
  #hasFreshTrouble = false;
  /** @type {Present | undefined} */
  #present;

  /**
   * @param {string} address
   * @param {{ run: Run, clock: Clock }} recording
   * @param {{ arrive: (present: Present) => void, pass: (place: Place, moving: boolean) => void }} on
   */
  constructor(address, { run, clock }, on) {
    this.#run = run;
    this.#clock = clock;
    this.#on = on;
    this.connection = new Connection(address, {
      'TimeTravel.arrived': (present) => this.#arrive(present),
      'TimeTravel.progress': (place) => this.#showProgress(place),
      'TimeTravel.idle': () => (this.#settling = setTimeout(() => this.#rest(), SETTLING_MS)),
      'TimeTravel.trouble': ({ message }) => {
        this.#hasFreshTrouble = true;
        showNotice(message);
      },
      'TimeTravel.turned': showDirection,
      closed: () => {
        this.#hasEnded = true;
        showStatus(ENDED, 'trouble');
      },
    });
    this.ask('TimeTravel.enable');
    this.#followLink(location.hash);
    addEventListener('hashchange', () => this.#followLink(location.hash));
  }

  /**
   * @param {string} method @param {object} [params] @param {string} [failing] starts a refusal
   * @returns {Promise<any>} the result, or nothing after a refusal
   */
  ask(method, params, failing = '') {
    clearNotice();
    return this.connection.send(method, params).catch((error) => this.#refuse(failing, error));
  }

  /** @param {string} point */
  toPoint(point) {
    this.ask('TimeTravel.goTo', { point });
  }

  /** @param {Failure} failure */
  async toFailure(failure) {
    if (!failure.point) {
      showStatus('Finding where it failed', 'searching');
      const index = this.#run.failures.indexOf(failure);
      const found = await this.ask('TimeTravel.findFailure', { index });
      failure.point = found?.point ?? null;
    }
    if (failure.point) this.toPoint(failure.point);
  }

  // The parent of `node --test` cannot be debugged. What it does is about the child that ran last.
  /** @param {Place} place */
  toEvent(place) {
    const { lanes, processes } = this.#run;
    const child = lanes.findLast(
      ({ process, thread, firstEvent }) =>
        !thread && processes[process - 1].parent === place.process && firstEvent < place.event,
    );
    clearNotice();
    this.connection.send('TimeTravel.goToEvent', place).catch((error) => {
      if (!child || !error.message.includes('no inspector')) return this.#refuse('', error);
      return this.toEvent({ process: child.process, thread: 0, event: place.event });
    });
  }

  /** Resolves to whether a move follows. @param {Line} line */
  async toLine({ process, event, offset }) {
    const found = await this.ask('TimeTravel.goToOutput', { process, event, offset });
    this.#nextIsGuess = Boolean(found?.isGuess);
    return Boolean(found);
  }

  /** @param {string} hash */
  #followLink(hash) {
    const point = new URLSearchParams(hash.slice(1)).get('at');
    const [failure] = this.#run.failures;
    if (point === null || point === this.#present?.point) return;
    if (point === 'failure' && failure) this.toFailure(failure);
    else this.ask('TimeTravel.goTo', { point }, 'This is not where the link leads: ');
  }

  /** @param {string} failing @param {Error} error */
  #refuse(failing, { message }) {
    if (this.#hasEnded) return;
    this.#rest();
    showNotice(failing + message);
  }

  /** @param {Present} present */
  #arrive(present) {
    const hasMoved = this.#present && present.point !== this.#present.point;
    if (hasMoved && !this.#hasFreshTrouble) clearNotice();
    this.#isGuess = this.#nextIsGuess || (this.#isGuess && !hasMoved);
    this.#hasFreshTrouble = this.#nextIsGuess = false;
    if (present.shortfall) showNotice(present.shortfall);
    this.#present = present;
    this.#rest();
    showDirection(present);
    this.#on.arrive(present);
  }

  /** @param {Place} place */
  #showProgress(place) {
    clearTimeout(this.#settling);
    this.#on.pass(place, true);
    showStatus(`Replaying · ${formatTime(this.#clock.timeOf(place.event), 1)}`, 'moving');
  }

  #rest() {
    clearTimeout(this.#settling);
    if (!this.#present || this.#hasEnded) return;
    const { point, event, url, lineNumber, reached } = this.#present;
    history.replaceState(null, '', `#at=${point}`);
    this.#on.pass(this.#present, false);
    const parts = [
      reached && `Reached the ${reached}`,
      this.#isGuess && 'A guess',
      `${scriptName(url)}:${lineNumber + 1}`,
      formatTime(this.#clock.timeOf(event)),
    ];
    showStatus(parts.filter(Boolean).join(' · '), reached || this.#isGuess ? 'notable' : 'resting');
  }
}
