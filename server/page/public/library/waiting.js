// Asks for a recording's replay until it is ready. The same address then shows the timeline.
import { byId } from '../dom.js';
import { NO_ROOM, Refusal, UNAUTHORIZED, ask, fileUrl, recordingId } from './api.js';

/** @import { Recording } from './api.js' */

const STARTING_MS = 150;
const QUEUING_MS = 1000;

/** @param {string} news @param {number} ms */
function wait(news, ms) {
  if (byId('news').textContent !== news) byId('news').textContent = news;
  return new Promise((resolve) => setTimeout(resolve, ms));
}

async function untilReady() {
  for (;;) {
    try {
      if ((await ask(`recordings/${recordingId}/replay`, { method: 'POST' })).ready) return;
      await wait('The server is replaying the run.', STARTING_MS);
    } catch (error) {
      if (!(error instanceof Refusal && error.status === NO_ROOM)) throw error;
      await wait(`${error.message} This one opens when another is closed.`, QUEUING_MS);
    }
  }
}

/** @param {Recording} recording */
function describe({ id, command }) {
  byId('command').textContent = command.join(' ');
  byId('download', HTMLAnchorElement).href = fileUrl(id);
  byId('download').hidden = false;
}

try {
  describe(await ask(`recordings/${recordingId}`));
  await untilReady();
  location.reload();
} catch (error) {
  if (!(error instanceof Refusal)) throw error;
  if (error.status === UNAUTHORIZED) location.reload();
  byId('title').textContent = 'The recording cannot be opened';
  byId('progress').hidden = byId('news').hidden = true;
  byId('trouble').textContent = error.message;
}
