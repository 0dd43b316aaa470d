// The list of runs. The address holds its filters and its place, so any view of it is a link.
import { byId, counted, element } from '../dom.js';
import { Refusal, UNAUTHORIZED, ask, root } from './api.js';
import { formatSize, rowOf } from './rows.js';

/** @import { Library, Recording } from './api.js' */

const PAGE = 50;
const TYPING_MS = 150;
const SEARCHING_MS = 2000;
const DAY_MS = 86_400_000;

const filters = byId('filters', HTMLFormElement);
const fields = /** @type {(HTMLInputElement | HTMLSelectElement)[]} */ ([...filters.elements]);
const wanted = () => new URLSearchParams(location.search);

let lastRequest = 0;
let timer = 0;

/** @param {unknown} error */
function showTrouble(error) {
  if (!(error instanceof Refusal)) throw error;
  if (error.status === UNAUTHORIZED) location.reload();
  byId('trouble').textContent = error.message;
}

/** @param {string} id @param {boolean} isShown @param {number} [before] */
function showPageLink(id, isShown, before) {
  const query = wanted();
  if (before) query.set('before', String(before));
  else query.delete('before');
  byId(id, HTMLAnchorElement).href = `?${query}`;
  byId(id).hidden = !isShown;
}

/** @param {Recording[]} recordings has one more than a page, if there are older ones */
function showRuns(recordings) {
  const shown = recordings.slice(0, PAGE);
  byId('runs').replaceChildren(...shown.map((recording) => rowOf(recording, remove)));
  byId('trouble').textContent = '';
  byId('table').hidden = !shown.length;
  byId('nothing').hidden = shown.length > 0;
  byId('nothing').textContent = location.search
    ? 'No run matches.'
    : `There are no runs yet. Add one with: reprise push FILE ${root}`;
  showPageLink('newest', wanted().has('before'));
  showPageLink('older', recordings.length > PAGE, shown.at(-1)?.number);
  if (shown.some(({ searched, trouble }) => !searched && !trouble)) loadRunsIn(SEARCHING_MS);
}

async function loadRuns() {
  const request = ++lastRequest;
  const query = wanted();
  query.set('limit', String(PAGE + 1));
  const recordings = await ask(`recordings?${query}`);
  if (request === lastRequest) showRuns(recordings);
}

/** @param {number} ms */
function loadRunsIn(ms) {
  lastRequest++;
  clearTimeout(timer);
  timer = setTimeout(() => loadRuns().catch(showTrouble), ms);
}

/** @param {string[]} names */
function offerProjects(names) {
  const choice = byId('project', HTMLSelectElement);
  const chosen = wanted().get('project') ?? '';
  const options = [...new Set([...names, chosen])]
    .filter(Boolean)
    .map((value) => element('option', { value }, value));
  choice.replaceChildren(choice.options[0], ...options);
  choice.value = chosen;
}

async function loadFacts() {
  /** @type {Library} */
  const { projects, size, maxSize, retentionMs } = await ask('library');
  const runs = projects.reduce((sum, { count }) => sum + count, 0);
  const days = Number(((retentionMs ?? 0) / DAY_MS).toPrecision(3));
  offerProjects(projects.map(({ name }) => name));
  byId('facts').textContent = [
    counted(runs, 'run'),
    `${formatSize(size)} of ${formatSize(maxSize)}`,
    ...(days ? [`kept for ${counted(days, 'day')}`] : []),
  ].join(' · ');
}

function load() {
  return Promise.all([loadRuns(), loadFacts()]).catch(showTrouble);
}

/** @param {Recording} recording */
function remove({ id, command }) {
  if (!confirm(`Delete this recording, for everyone?\n\n${command.join(' ')}`)) return;
  ask(`recordings/${id}`, { method: 'DELETE' }).then(load, showTrouble);
}

filters.addEventListener('submit', (event) => event.preventDefault());
filters.addEventListener('input', () => {
  const query = new URLSearchParams(
    fields.map(({ name, value }) => [name, value.trim()]).filter(([, value]) => value),
  );
  history.replaceState(null, '', String(query) ? `?${query}` : location.pathname);
  loadRunsIn(TYPING_MS);
});
byId('sign-out').addEventListener('click', () =>
  ask('session', { method: 'DELETE' }).then(() => location.reload(), showTrouble),
);

offerProjects([]);
for (const field of fields) field.value = wanted().get(field.name) ?? '';
await load();
