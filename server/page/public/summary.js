// The heading, and the list of failures and warnings.
import { byId, counted, element } from './dom.js';
import { formatTime } from './run.js';
import { plainText } from './terminal.js';

/** @import { Clock, Failure, Run } from './run.js' */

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
 * @param {string} label @param {{ message: string, point: string | null }} error
 * @param {(point: string) => void} go
 */
function errorItem(label, { message, point }, go) {
  const text = plainText(message);
  const button = element(
    'button',
    { title: text, ...(point ? { 'data-point': point } : { disabled: '' }) },
    element('span', { class: 'test' }, label),
    element('span', { class: 'message' }, text),
  );
  if (point) button.addEventListener('click', () => go(point));
  return element('li', {}, button);
}

/** @param {Failure} failure @param {(point: string) => void} go */
function failureItems(failure, go) {
  const label = `${failure.guessed ? '(a guess) ' : ''}${failure.test ?? `Process ${failure.process}`}`;
  return [
    errorItem(label, failure, go),
    ...failure.related.map((error) =>
      errorItem(error.relation === 'cause' ? '↳ caused by' : '↳ and then', error, go),
    ),
  ];
}

/** @param {Run} run @param {(point: string) => void} go */
export function showFindings({ failures, warnings, trouble }, go) {
  const notes = [...warnings.map(({ message }) => message), ...(trouble ? [trouble] : [])];
  const list = byId('failures');
  for (const failure of failures) list.append(...failureItems(failure, go));
  for (const note of notes) list.append(element('li', { class: 'warning' }, note));
  byId('failures-title').textContent = failures.length
    ? counted(failures.length, 'failure')
    : counted(notes.length, 'warning');
  byId('findings').hidden = !list.childElementCount;
}

/** @param {string} present */
export function markFailureAt(present) {
  for (const button of byId('failures').querySelectorAll('button')) {
    button.setAttribute('aria-current', String(button.dataset.point === present));
  }
}
