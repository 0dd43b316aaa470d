// What is known of the selected test or failure, below the tree.
import { byId, counted } from './dom.js';
import { statusIcon, strayTitle } from './rows.js';
import { formatDuration, guessLabel } from './run.js';
import { durationOf, mainAttempt } from './suite.js';
import { plainText } from './terminal.js';

/** @import { Failure } from './run.js' */
/** @import { Attempt, Suite, Test } from './suite.js' */

/**
 * @typedef {object} Choice One of the test and the failure may be missing.
 * @property {Test} [test]
 * @property {Attempt} [attempt]
 * @property {Failure} [failure]
 * @property {{ message: string, point: string | null }} [error] that is related to the failure
 */

/** @param {string} path @param {number | null} line */
const locationOf = (path, line) => (path && line ? `${path}:${line}` : path);

/** @param {Test} test @param {Attempt} attempt */
function factsOf(test, attempt) {
  const ms = durationOf(test);
  return [
    locationOf(test.file.path, test.line),
    test.status !== 'skipped' && ms >= 0 && formatDuration(ms),
    test.attempts.length > 1 && counted(test.attempts.length, 'attempt'),
    `process ${attempt.process}`,
  ];
}

/** @param {Suite} suite @param {Choice} choice */
export function showDetails(suite, { test, attempt, failure, error }) {
  const shown = attempt ?? (test && mainAttempt(test));
  const title = test?.name ?? (failure ? strayTitle(failure) : '');
  const facts =
    test && shown
      ? factsOf(test, shown)
      : [locationOf(suite.shortPath(failure?.file ?? ''), failure?.line ?? null)];
  const message =
    error?.message ?? (failure ? guessLabel(failure) + failure.message : (shown?.message ?? ''));
  byId('details').hidden = false;
  byId('details-title').replaceChildren(statusIcon(test?.status ?? 'failed'), plainText(title));
  byId('details-facts').textContent = facts.filter(Boolean).join(' · ');
  byId('details-message').textContent = plainText(message).trim();
  byId('details-message').hidden = !message;
  byId('details-actions').hidden = !test || (test.status === 'skipped' && !failure);
  byId('to-failure').hidden = byId('to-cause').hidden = !failure;
}
