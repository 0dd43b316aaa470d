// The rows of the tree of tests.
import { counted, element } from './dom.js';
import { hasChildren } from './outline.js';
import { baseName, formatDuration, guessLabel } from './run.js';
import { STATUSES, countByStatus, durationOf } from './suite.js';
import { plainText } from './terminal.js';

/** @import { Branch, Subject } from './outline.js' */
/** @import { Failure } from './run.js' */
/** @import { Status, Test } from './suite.js' */

const LONGEST_SHOWN = 500;

// What comes before a test's own name, and before that of an exception's class.
const GROUPS = /^.* > /;
const CLASS = /^(\w+\.)*[A-Z][\w$]*\.(?=[\w$]+(\[|$))/;
const PACKAGE = /^([a-z]\w*\.)+(?=[A-Z][\w$]*(:|$))/;

/** @param {string} name @param {string} text */
const span = (name, text) => element('span', { class: name }, text);

/** Each status has its own shape as well as its colour. @param {Status} status */
export function statusIcon(status) {
  return element('i', { class: `status ${status}`, role: 'img', 'aria-label': status });
}

/** Where there is too little room, the start of the name gives way first.
 * @param {string} name @param {number} split */
function nameParts(name, split) {
  const own = span('own', name.slice(split));
  const parts = split ? [span('context', name.slice(0, split)), own] : [own];
  return element('span', { class: 'name', title: name }, ...parts);
}

/** @param {string} name */
function testName(name) {
  const text = plainText(name.replace(/\s/g, ' '));
  return nameParts(text, (GROUPS.exec(text) ?? CLASS.exec(text))?.[0].length ?? 0);
}

/** Many assertions begin alike, and only a later line has their values. @param {string} message */
function messageOf(message, label = '') {
  const text = plainText(message).slice(0, LONGEST_SHOWN);
  const values = text.match(/(?<=\n)(Expected|Received)\b.*: .+/g)?.join(' · ');
  return element(
    'span',
    { class: 'message', title: text },
    label + (values ?? text.replace(PACKAGE, '')),
  );
}

/** @param {Test[]} tests */
function tally(tests) {
  const counts = countByStatus(tests);
  const present = STATUSES.filter((status) => counts[status]);
  return present.map((status) => `${counts[status].toLocaleString('en')} ${status}`).join(', ');
}

/** @param {Test[]} tests */
function timeOf(tests) {
  const times = tests.filter(({ status }) => status !== 'skipped').map(durationOf);
  const known = times.filter((ms) => ms >= 0);
  return span('time', known.length ? formatDuration(known.reduce((sum, ms) => sum + ms)) : '');
}

/** What to call a failure that is no test's. @param {Failure} failure */
export function strayTitle({ test, testFile, process }) {
  if (test && test === testFile) return 'The file itself';
  return test ?? `Process ${process}`;
}

/** @param {Subject} subject */
function partsOf(subject) {
  switch (subject.kind) {
    case 'file': {
      const { file, tests, status } = subject;
      const path = file.path || 'In no known file';
      const failed = countByStatus(tests).failed;
      const all = tests.length ? counted(tests.length, 'test') : '';
      const count = span('count', failed ? `${failed} of ${tests.length}` : all);
      count.title = tally(tests);
      const name = nameParts(path, path.length - baseName(path).length);
      return [statusIcon(status), name, count, timeOf(tests)];
    }
    case 'others':
      return [span('name', tally(subject.tests)), timeOf(subject.tests)];
    case 'test': {
      const { test } = subject;
      const attempts = span('count', test.attempts.length > 1 ? `${test.attempts.length}×` : '');
      attempts.title = counted(test.attempts.length, 'attempt');
      return [statusIcon(test.status), testName(test.name), attempts, timeOf([test])];
    }
    case 'attempt': {
      const { test, attempt } = subject;
      return [
        statusIcon(attempt.status),
        span('label', `Attempt ${test.attempts.indexOf(attempt) + 1}`),
        messageOf(attempt.message),
        span('time', attempt.ms === null ? '' : formatDuration(attempt.ms)),
      ];
    }
    case 'stray':
      return [statusIcon('failed'), testName(strayTitle(subject.failure))];
    case 'failure':
      return [messageOf(subject.failure.message, guessLabel(subject.failure))];
    case 'related': {
      const { relation, message } = subject.error;
      return [span('label', relation === 'cause' ? 'caused by' : 'and then'), messageOf(message)];
    }
  }
}

/** @param {Branch} branch */
export function makeRow(branch) {
  const { subject, level, position, setSize } = branch;
  const attributes = {
    class: `row of-${subject.kind}`,
    role: 'treeitem',
    'aria-level': String(level),
    'aria-posinset': String(position),
    'aria-setsize': String(setSize),
  };
  const twisty = element('i', { class: hasChildren(branch) ? 'twisty' : 'no-twisty' });
  const row = element('div', attributes, twisty, ...partsOf(subject));
  row.style.setProperty('--level', String(level - 1));
  return row;
}
