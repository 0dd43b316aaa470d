// Arranges files, tests and errors as a tree in which whatever went wrong comes first.
import { folded } from './search.js';
import { STATUSES, countByStatus, isTroubled } from './suite.js';

/** @import { Failure, RelatedError } from './run.js' */
/** @import { Attempt, Status, Suite, Test, TestFile } from './suite.js' */

/**
 * @typedef {{ kind: 'file', file: TestFile, tests: Test[], status: Status }
 *   | { kind: 'others', tests: Test[] }
 *   | { kind: 'test', test: Test }
 *   | { kind: 'attempt', test: Test, attempt: Attempt }
 *   | { kind: 'stray' | 'failure', test?: Test, failure: Failure }
 *   | { kind: 'related', test?: Test, failure: Failure, error: RelatedError }} Subject
 *
 * @typedef {{ words: string[], status?: Status }} Filter
 */

// Beyond this many, a file's other tests are folded away, so that the next failure is in view.
const MOST_OTHERS_SHOWN = 5;
// A green run that is no longer than this starts with its files open.
const MOST_TESTS_OPEN = 40;

export class Branch {
  /** @type {Branch[] | undefined} */
  #children;

  /** @param {Subject} subject @param {boolean} isOpen */
  constructor(subject, isOpen) {
    this.subject = subject;
    this.isOpen = isOpen;
    this.level = 1;
    this.position = 1;
    this.setSize = 1;
    /** @type {Branch | undefined} */
    this.parent = undefined;
  }

  /** They are made when they are first needed. */
  get children() {
    return (this.#children ??= adopt(childrenOf(this.subject), this));
  }
}

/** @param {Branch[]} branches @param {Branch} [parent] */
function adopt(branches, parent) {
  branches.forEach((branch, index) => {
    branch.parent = parent;
    branch.level = (parent?.level ?? 0) + 1;
    branch.position = index + 1;
    branch.setSize = branches.length;
  });
  return branches;
}

/** @param {{ status: Status }} a @param {{ status: Status }} b */
const worstFirst = (a, b) => STATUSES.indexOf(a.status) - STATUSES.indexOf(b.status);

/** @param {Test} test */
const testBranch = (test) => new Branch({ kind: 'test', test }, isTroubled(test));

/** @param {Failure} failure */
const strayBranch = (failure) => new Branch({ kind: 'stray', failure }, true);

/** @param {Failure} failure @param {Test} [test] */
function errorBranches(failure, test) {
  return [
    new Branch({ kind: 'failure', test, failure }, false),
    ...failure.related.map((error) => new Branch({ kind: 'related', test, failure, error }, false)),
  ];
}

/** @param {Subject} subject @returns {Branch[]} */
function childrenOf(subject) {
  switch (subject.kind) {
    case 'file': {
      const troubled = subject.tests.filter(isTroubled).sort(worstFirst).map(testBranch);
      const first = [...subject.file.failures.map(strayBranch), ...troubled];
      const tests = subject.tests.filter((test) => !isTroubled(test));
      return first.length && tests.length > MOST_OTHERS_SHOWN
        ? [...first, new Branch({ kind: 'others', tests }, false)]
        : [...first, ...tests.map(testBranch)];
    }
    case 'others':
      return subject.tests.map(testBranch);
    case 'stray':
      return errorBranches(subject.failure);
    case 'test': {
      const { test } = subject;
      const attempts = test.attempts.length > 1 ? test.attempts : [];
      return [
        ...test.failures.flatMap((failure) => errorBranches(failure, test)),
        ...attempts.map((attempt) => new Branch({ kind: 'attempt', test, attempt }, false)),
      ];
    }
    default:
      return [];
  }
}

/** @param {Branch} branch */
export function hasChildren({ subject }) {
  if (subject.kind !== 'test') return ['file', 'others', 'stray'].includes(subject.kind);
  return subject.test.failures.length > 0 || subject.test.attempts.length > 1;
}

/** @param {string[]} words @param {string} text */
function wordsNotIn(words, text) {
  if (!words.length) return words;
  const searched = folded(text);
  return words.filter((word) => !searched.includes(word));
}

/** @param {Failure[]} failures @param {Filter} filter */
function failuresThatPass(failures, { words, status = 'failed' }) {
  if (status !== 'failed') return [];
  return failures.filter(({ test, message }) => !wordsNotIn(words, `${test} ${message}`).length);
}

/** Each word may be in the file's path, the test's name or its errors.
 * @param {TestFile} whole @param {Filter} filter */
function narrowFile(whole, filter) {
  const words = wordsNotIn(filter.words, whole.path);
  const tests = whole.tests.filter(
    ({ name, status, failures }) =>
      status === (filter.status ?? status) &&
      !failures.reduce((left, { message }) => wordsNotIn(left, message), wordsNotIn(words, name))
        .length,
  );
  const file = { ...whole, failures: failuresThatPass(whole.failures, { ...filter, words }) };
  const counts = countByStatus(tests);
  const status = file.failures.length ? 'failed' : STATUSES.find((each) => counts[each]);
  return status ? [{ kind: /** @type {const} */ ('file'), file, tests, status }] : [];
}

/** @param {Suite} suite @param {Filter} filter */
export function outlineOf(suite, filter) {
  const files = suite.files.flatMap((file) => narrowFile(file, filter));
  const { compare } = new Intl.Collator('en', { numeric: true });
  files.sort((a, b) => worstFirst(a, b) || compare(a.file.path, b.file.path));
  const isNarrowed = filter.words.length > 0 || Boolean(filter.status);
  const opensAll = isNarrowed || files.length === 1 || suite.tests.length <= MOST_TESTS_OPEN;
  const branches = files.map((file) => new Branch(file, opensAll || isTroubled(file)));
  if (isNarrowed) {
    for (const child of branches.flatMap(({ children }) => children)) {
      child.isOpen ||= child.subject.kind === 'others';
    }
  }
  return adopt([...failuresThatPass(suite.strays, filter).map(strayBranch), ...branches]);
}

/** The branches that no closed one hides. @param {Branch[]} branches @param {Branch[]} rows */
export function visibleBranches(branches, rows = []) {
  for (const branch of branches) {
    rows.push(branch);
    if (branch.isOpen) visibleBranches(branch.children, rows);
  }
  return rows;
}

/**
 * Finds the branch of a test, or of a failure that is no test's.
 * @param {Branch[]} branches @param {Test | Failure} wanted @returns {Branch | undefined}
 */
export function findBranch(branches, wanted) {
  for (const branch of branches) {
    const { subject } = branch;
    if (subject.kind === 'test' && subject.test === wanted) return branch;
    if (subject.kind === 'stray' && subject.failure === wanted) return branch;
    if (subject.kind !== 'file' && subject.kind !== 'others') continue;
    const held = [...subject.tests, ...(subject.kind === 'file' ? subject.file.failures : [])];
    if (held.includes(wanted)) return findBranch(branch.children, wanted);
  }
}
