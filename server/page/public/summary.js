// The heading, the warnings, and which panes the run needs.
import { byId, counted, element } from './dom.js';
import { formatTime } from './run.js';

/** @import { Clock, Run } from './run.js' */

const FEWEST_SEARCHED = 5;

/** @param {Run} run @param {Clock} clock */
export function showHeading({ file, command, status, startedMs, processes }, { duration }) {
  document.title = `${file} · reprise`;
  byId('file').textContent = file;
  byId('command').textContent = byId('command').title = command.join(' ');
  byId('verdict').classList.toggle('passed', status === 0);
  byId('verdict').textContent =
    status === null ? 'Cut short' : status ? `Failed with ${status}` : 'Passed';
  byId('facts').textContent = [
    new Date(startedMs).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' }),
    processes[0].runtime,
    counted(processes.length, 'process', 'processes'),
    formatTime(duration, 1),
  ].join(' · ');
}

/**
 * A run with tests has them down its side. One without has the pane only if something went wrong.
 * @param {Run} run @param {boolean} hasTests @param {string | null} testTrouble
 */
export function showFindings({ failures, warnings, trouble }, hasTests, testTrouble) {
  const notes = [...warnings.map(({ message }) => message), trouble, testTrouble].filter(Boolean);
  for (const note of notes) byId('warnings').append(element('li', {}, note ?? ''));
  byId('warnings').hidden = !notes.length;
  const found = failures.length ? counted(failures.length, 'failure') : 'Warnings';
  byId('tests-title').textContent = hasTests ? 'Tests' : found;
  byId('search').hidden = !hasTests && failures.length < FEWEST_SEARCHED;
  byId('tree').hidden = !hasTests && !failures.length;
  byId('tests').hidden = byId('side-divider').hidden = byId('tree').hidden && !notes.length;
  document.body.classList.toggle('has-tests', hasTests);
}
