// The run's tests by file, each with its failures.
import { placeOf } from './run.js';

/** @import { Failure, Place, Run } from './run.js' */

/**
 * @typedef {'failed' | 'unfinished' | 'flaky' | 'passed' | 'skipped'} Status
 *
 * @typedef {object} Attempt
 * @property {Test} test
 * @property {Status} status
 * @property {number | null} ms
 * @property {number} process
 * @property {number} thread
 * @property {number} firstEvent the last before it
 * @property {number} lastEvent
 * @property {string} start
 * @property {string} end
 * @property {string} message
 *
 * @typedef {object} Test
 * @property {string} name
 * @property {TestFile} file
 * @property {number} line
 * @property {Status} status
 * @property {Attempt[]} attempts
 * @property {Failure[]} failures
 *
 * @typedef {object} TestFile
 * @property {string} path from the folder that the run started in; empty if it is not known
 * @property {Test[]} tests
 * @property {Failure[]} failures that are no test's, such as those of hooks
 *
 * @typedef {[Status, number | null, number, number, number, number | null, string, string, string]}
 *   AttemptRow
 *
 * @typedef {object} TestDocument as in test_document.h
 * @property {string[]} files
 * @property {[string, number, number, Status, AttemptRow[]][]} tests
 * @property {string | null} trouble
 */

/** The worst come first. @type {Status[]} */
export const STATUSES = ['failed', 'unfinished', 'flaky', 'passed', 'skipped'];

/** @param {{ status: Status }} test */
export const isTroubled = ({ status }) => status !== 'passed' && status !== 'skipped';

/** @param {{ process: number, thread: number }} place */
export const laneKey = ({ process, thread }) => `${process}.${thread}`;

/** @param {Attempt} attempt @param {Place} place */
export function isDuring(attempt, { process, thread, event }) {
  const isInLane = attempt.process === process && attempt.thread === thread;
  return isInLane && attempt.firstEvent < event && event <= attempt.lastEvent;
}

/** The time that all its attempts took, or NaN. @param {Test} test */
export function durationOf({ attempts }) {
  return attempts.reduce((sum, { ms }) => sum + (ms ?? NaN), 0);
}

/** The last attempt that failed, or else the last. @param {Test} test */
export function mainAttempt({ attempts }) {
  return attempts.findLast(isTroubled) ?? attempts[attempts.length - 1];
}

/** @param {Test[]} tests */
export function countByStatus(tests) {
  const counts = { failed: 0, unfinished: 0, flaky: 0, passed: 0, skipped: 0 };
  for (const { status } of tests) counts[status]++;
  return counts;
}

/** @param {Test} test @param {AttemptRow} row @returns {Attempt} */
function attemptOf(test, [status, ms, process, thread, firstEvent, last, start, end, message]) {
  const lastEvent = last ?? Infinity;
  return { test, status, ms, process, thread, firstEvent, lastEvent, start, end, message };
}

// A loop may declare several tests with one name on one line.
/** @param {Test[]} namesakes @param {Failure} failure */
function ownerOf(namesakes, { process, point, testFile, testLine }) {
  const fitting = namesakes.filter(
    ({ line, attempts }) =>
      (!testFile || line === (testLine ?? 0)) && attempts.some((each) => each.process === process),
  );
  const place = point && placeOf(point);
  return (
    fitting.find(({ attempts }) => place && attempts.some((each) => isDuring(each, place))) ??
    fitting.find(({ failures }) => !failures.length) ??
    fitting[0]
  );
}

export class Suite {
  /** In the order of the run. @type {Test[]} */
  tests;
  /** The failures that belong to no file. @type {Failure[]} */
  strays = [];
  /** @type {Map<string, TestFile>} */
  #files = new Map();
  /** @type {Map<string, Attempt[]>} */
  #attempts;
  /** @type {Map<Failure, Test>} */
  #owners = new Map();
  #folder;

  /** @param {TestDocument} document @param {Run} run */
  constructor(document, run) {
    this.#folder = `${run.processes[0]?.directory}/`;
    const files = document.files.map((path) => this.#fileAt(path));
    /** @type {Attempt[]} */
    const attempts = [];
    this.tests = document.tests.map(([name, index, line, status, rows]) => {
      /** @type {Test} */
      const test = { name, file: files[index], line, status, attempts: [], failures: [] };
      for (const row of rows) test.attempts.push(attemptOf(test, row));
      attempts.push(...test.attempts);
      test.file.tests.push(test);
      return test;
    });
    this.#attempts = Map.groupBy(attempts, laneKey);
    this.#shareOut(run.failures);
  }

  get files() {
    return [...this.#files.values()];
  }

  /** @param {string} path */
  shortPath(path) {
    return path.startsWith(this.#folder) ? path.slice(this.#folder.length) : path;
  }

  /** @param {string} fullPath */
  #fileAt(fullPath) {
    const path = this.shortPath(fullPath);
    const file = this.#files.get(path) ?? { path, tests: [], failures: [] };
    this.#files.set(path, file);
    return file;
  }

  /** @param {Failure[]} failures */
  #shareOut(failures) {
    const troubled = this.tests.filter(({ attempts }) => attempts.some(isTroubled));
    const byName = Map.groupBy(troubled, ({ name }) => name);
    for (const failure of failures) {
      const file = failure.testFile ? this.#fileAt(failure.testFile) : undefined;
      const namesakes = byName.get(failure.test ?? '') ?? [];
      const test = ownerOf(
        namesakes.filter((each) => !file || each.file === file),
        failure,
      );
      if (test) this.#owners.set(failure, test);
      (test?.failures ?? file?.failures ?? this.strays).push(failure);
    }
  }

  /** @param {Failure} failure */
  testOf(failure) {
    return this.#owners.get(failure);
  }

  /** @param {{ process: number, thread: number }} lane */
  attemptsIn(lane) {
    return this.#attempts.get(laneKey(lane)) ?? [];
  }

  /** The innermost test that was running there, unless several could be meant. @param {Place} place */
  testAt(place) {
    const running = this.attemptsIn(place).filter((attempt) => isDuring(attempt, place));
    const innermost = running.pop()?.test;
    const isClear = running.every(({ test }) => innermost?.name.startsWith(`${test.name} > `));
    return isClear ? innermost : undefined;
  }
}
