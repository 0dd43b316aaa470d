// The timeline page. It shows the server's present, whichever client has moved it.
import { Connection, SCHEME } from './connection.js';
import { showDirection, showStatus, wireControls } from './controls.js';
import { byId } from './dom.js';
import { Lanes } from './lanes.js';
import { recordingId, root } from './library/api.js';
import { MOST_LINES, linesOf } from './lines.js';
import { Output } from './output.js';
import { Clock, baseName, fetchWhenMade, formatTime } from './run.js';
import { markFailureAt, showFindings, showHeading } from './summary.js';

/** @import { Place, Present, Run } from './run.js' */

const address = location.host + location.pathname.replace(/\/[^/]*$/, '');
// In a library, all recordings share one copy of DevTools in the browser's cache.
byId('devtools', HTMLIFrameElement).src =
  `${root}devtools/replay.html?v8only=true&panel=sources&${SCHEME}=${address}`;
byId('library').hidden = !recordingId;

const ENDED = recordingId
  ? 'The replay has ended. Reload the page to go on from here.'
  : 'reprise has stopped. Start it again for a new link.';

/** @type {[Run, import('./lines.js').Line[]]} */
const [run, lines] = await Promise.all([
  fetchWhenMade('run.json').then((response) => response.json()),
  fetchWhenMade('output').then(async (response) => linesOf(await response.arrayBuffer())),
]);
const clock = new Clock(run);

let presentPoint = '';
let cameFromOutput = false;

const connection = new Connection(address, {
  'TimeTravel.arrived': showPresent,
  'TimeTravel.progress': showProgress,
  'TimeTravel.turned': showDirection,
  closed: () => showStatus(ENDED, 'trouble'),
});
const lanes = new Lanes(run, clock, lines, { toEvent: goToEvent, toPoint: goToPoint });
const output = new Output(lines, clock, run.outputIsCut || lines.length === MOST_LINES, (line) => {
  cameFromOutput = true;
  goToEvent({ process: line.process, thread: 0, event: line.event });
});

/** @param {Present} present */
function showPresent(present) {
  const { point, event, url, lineNumber } = present;
  presentPoint = point;
  history.replaceState(null, '', `#at=${point}`);
  lanes.showPlayhead(present, false);
  output.showPresent(event, !cameFromOutput);
  cameFromOutput = false;
  markFailureAt(point);
  showDirection(present);
  const script = baseName(url).replace(/(%[\dA-F]{2})+/gi, (bytes) =>
    String(new URLSearchParams(`x=${bytes}`).get('x')),
  );
  showStatus(`${script}:${lineNumber + 1} · ${formatTime(clock.timeOf(event))}`, 'resting');
}

/** @param {Place} place */
function showProgress(place) {
  lanes.showPlayhead(place, true);
  showStatus(`Replaying · ${formatTime(clock.timeOf(place.event), 1)}`, 'moving');
}

/** @param {Error} error */
async function showRefusal({ message }) {
  await connection.send('TimeTravel.enable').catch(() => {}); // which puts the playhead back
  showStatus(message, 'trouble');
}

/** @param {string} method @param {object} [params] */
function ask(method, params) {
  connection.send(method, params).catch(showRefusal);
}

/** @param {string} point */
function goToPoint(point) {
  ask('TimeTravel.goTo', { point });
}

// The parent of `node --test` cannot be debugged. What it prints is about the child that ran last.
/** @param {Place} place */
function goToEvent(place) {
  const child = run.lanes.findLast(
    ({ process, thread, firstEvent }) =>
      !thread && run.processes[process - 1].parent === place.process && firstEvent < place.event,
  );
  connection.send('TimeTravel.goToEvent', place).catch((error) => {
    if (!child || !error.message.includes('no inspector')) return showRefusal(error);
    return goToEvent({ process: child.process, thread: 0, event: place.event });
  });
}

/** @param {string} hash */
function followLink(hash) {
  const point = new URLSearchParams(hash.slice(1)).get('at');
  if (point && point !== presentPoint) goToPoint(point);
}

showHeading(run, clock);
showFindings(run, goToPoint);
wireControls(ask);
addEventListener('hashchange', () => followLink(location.hash));
followLink(location.hash);
ask('TimeTravel.enable');
