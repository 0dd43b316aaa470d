// Fetches the documents about the recording. The page runs this first, so that they are read while
// its other scripts are still loading.
import { linesOf } from './lines.js';

/** @import { Line } from './lines.js' */
/** @import { Run } from './run.js' */
/** @import { TestDocument } from './suite.js' */

const NOT_YET = 503;
const RETRY_MS = 5;
const SLOWEST_RETRY_MS = 200;

/** @param {string} path */
async function fetchWhenMade(path) {
  for (let tries = 1; ; tries++) {
    const response = await fetch(path);
    if (response.ok) return response;
    if (response.status !== NOT_YET) throw new Error(await response.text());
    await new Promise((resolve) =>
      setTimeout(resolve, Math.min(tries * RETRY_MS, SLOWEST_RETRY_MS)),
    );
  }
}

/** @type {Promise<[Run, TestDocument, Line[]]>} */
export const documents = Promise.all([
  fetchWhenMade('run.json').then((response) => response.json()),
  fetchWhenMade('tests.json').then((response) => response.json()),
  fetchWhenMade('output').then(async (response) => linesOf(await response.arrayBuffer())),
]);
