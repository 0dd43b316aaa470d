// Keeps the output to what one test logged, which the server finds by replaying.
import { byId } from './dom.js';

/** @import { Line } from './lines.js' */
/** @import { Output } from './output.js' */
/** @import { Test } from './suite.js' */
/** @import { Travel } from './travel.js' */

/** @param {string} text */
function showNote(text) {
  byId('output-note').textContent = text;
  byId('output-note').hidden = !text;
}

export class TestOutput {
  #lines;
  #travel;
  #output;
  #isFinding = false;
  /** @type {Test | undefined} */
  #wanted;

  /** @param {Line[]} lines @param {Travel} travel @param {Output} output */
  constructor(lines, travel, output) {
    this.#lines = lines;
    this.#travel = travel;
    this.#output = output;
  }

  /** @param {Test} [test] or else the whole run */
  keepTo(test) {
    this.#wanted = test;
    this.#output.keepTo(test && []);
    showNote(test ? 'Finding what this test logged…' : '');
    if (test && !this.#isFinding) this.#show(test);
  }

  // The server is asked about one test at a time, so those that are only passed over cost nothing.
  /** @param {Test} test */
  async #show(test) {
    this.#isFinding = true;
    const found = await this.#find(test);
    this.#isFinding = false;
    if (test !== this.#wanted) return this.keepTo(this.#wanted);
    if (!found) return showNote('It is not known what this test logged.');
    this.#output.keepTo(found.lines);
    if (found.isGuess) showNote('This is a guess. Lines may be missing, or be another test’s.');
    else showNote(found.lines.length ? '' : 'This test logged nothing.');
  }

  /** @param {Test} test */
  async #find({ attempts }) {
    const keys = new Set();
    let isGuess = false;
    for (const { start } of attempts) {
      const found = await this.#travel.ask('TimeTravel.getTestOutput', { point: start });
      if (!found) return undefined;
      for (const line of found.lines) keys.add(line.join());
      isGuess ||= found.isGuess;
    }
    const lines = this.#lines.filter(({ process, event, offset }) =>
      keys.has(`${process},${event},${offset}`),
    );
    return { lines, isGuess };
  }
}
