// The timeline page. It shows the server's present, whichever client has moved it.
import { SCHEME } from './connection.js';
import { wireControls } from './controls.js';
import { wireDividers } from './dividers.js';
import { documents } from './documents.js';
import { byId } from './dom.js';
import { Lanes } from './lanes.js';
import { recordingId, root } from './library/api.js';
import { MOST_LINES } from './lines.js';
import { Output } from './output.js';
import { Clock } from './run.js';
import { Selection } from './selection.js';
import { showNotice, showStatus } from './status.js';
import { Suite } from './suite.js';
import { showFindings, showHeading } from './summary.js';
import { TestOutput } from './test-output.js';
import { Travel } from './travel.js';
import { Why } from './why.js';

const detailOf = (/** @type {Event} */ event) => /** @type {CustomEvent} */ (event).detail;

const address = location.host + location.pathname.replace(/\/[^/]*$/, '');
byId('library').hidden = !recordingId;

// In a library, all recordings share one copy of DevTools in the browser's cache.
byId('devtools', HTMLIFrameElement).src =
  `${root}devtools/replay.html?v8only=true&panel=sources&${SCHEME}=${address}`;

const [run, tests, lines] = await documents.catch((error) => {
  showStatus(`The recording cannot be read: ${error.message}`, 'trouble');
  throw error;
});
const recording = { run, lines, suite: new Suite(tests, run), clock: new Clock(run) };
showHeading(run, recording.clock);
showFindings(run, tests.tests.length > 0, tests.trouble);

let cameFromOutput = false;

const travel = new Travel(address, recording, {
  pass: (place, moving) => lanes.showPlayhead(place, moving),
  arrive(present) {
    output.showPresent(present.event, !cameFromOutput);
    cameFromOutput = false;
    why.showPresent(present);
    selection.follow(present);
  },
});
const lanes = new Lanes(recording, travel);
const isCut = run.outputIsCut || lines.length === MOST_LINES;
const output = new Output(lines, recording.clock, isCut, async (line) => {
  cameFromOutput = await travel.toLine(line);
});
const testOutput = new TestOutput(lines, travel, output);
const why = new Why(run, travel);
const selection = new Selection(recording, { travel, lanes, testOutput, why });
wireControls((method, params) => travel.ask(method, params));
wireDividers();

// devtools/server.js sends these.
byId('devtools').addEventListener('ask-why', (event) => why.ofValue(detailOf(event)));
byId('devtools').addEventListener('go-to', (event) => travel.toPoint(detailOf(event)));
byId('devtools').addEventListener('notice', (event) => showNotice(detailOf(event)));
