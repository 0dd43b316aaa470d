// A run, as a row of the list.
import { counted, element } from '../dom.js';
import { formatTime } from '../run.js';
import { plainText } from '../terminal.js';
import { fileUrl } from './api.js';

/** @import { Failure, Recording } from './api.js' */

const SHORT_COMMIT = 10;

/** @param {number} bytes */
export function formatSize(bytes) {
  const megabytes = bytes / 2 ** 20;
  return megabytes < 1000 ? `${megabytes.toFixed(1)} MB` : `${(megabytes / 1024).toFixed(1)} GB`;
}

/** @param {string} id @param {Failure} failure */
function failureLink(id, { test, message, point }) {
  const text = plainText(message);
  const href = `r/${id}/${point ? `#${new URLSearchParams({ at: point })}` : ''}`;
  return element(
    'a',
    { href, title: text, class: 'finding' },
    test ? element('b', {}, plainText(test)) : '',
    element('span', {}, text),
  );
}

/** @param {Recording} recording */
function noteOn({ searched, trouble, failures, failureCount }) {
  if (trouble) return `${failureCount ? 'Where it' : 'What'} failed is not known: ${trouble}`;
  if (!searched) return `Finding ${failureCount ? 'where it' : 'what'} failed…`;
  const more = failureCount - failures.length;
  return more > 0 ? `and ${counted(more, 'more failure')}` : '';
}

/** @param {string} name @param {string} value */
function filterCell(name, value, shown = value) {
  const href = `?${new URLSearchParams({ [name]: value })}`;
  return element('td', { class: name }, value && element('a', { href, title: value }, shown));
}

/** @param {Recording} recording @param {(recording: Recording) => void} remove */
export function rowOf(recording, remove) {
  const { id, status, commit } = recording;
  const command = recording.command.join(' ');
  const note = noteOn(recording);
  const pushed = new Date(recording.pushedMs);
  const deleter = element('button', {}, 'Delete');
  deleter.addEventListener('click', () => remove(recording));
  return element(
    'tr',
    {},
    element(
      'td',
      {},
      element(
        'span',
        { class: status === 0 ? 'verdict passed' : 'verdict' },
        status === null ? 'Cut short' : status ? 'Failed' : 'Passed',
      ),
    ),
    element(
      'td',
      { class: 'run' },
      element(
        'a',
        { href: `r/${id}/`, class: 'command', title: `${command}\n${recording.runtime}` },
        command,
      ),
      ...recording.failures.map((failure) => failureLink(id, failure)),
      note && element('span', { class: 'note', title: note }, note),
    ),
    filterCell('project', recording.project),
    filterCell(
      'commit',
      commit,
      /^[\da-f]{40,}$/.test(commit) ? commit.slice(0, SHORT_COMMIT) : commit,
    ),
    element(
      'td',
      { class: 'when' },
      pushed.toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' }),
    ),
    element('td', { class: 'amount' }, formatTime(recording.durationMs, 1)),
    element('td', { class: 'amount' }, formatSize(recording.size)),
    element('td', { class: 'actions' }, element('a', { href: fileUrl(id) }, 'Download'), deleter),
  );
}
