// The list page of a large library beside that of a small one, while each takes uploads.
import assert from 'node:assert/strict';
import { linkSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { run } from '../e2e/support/command.mjs';
import { serveLibrary } from '../e2e/support/library.mjs';
import { recordSource } from '../e2e/support/record.mjs';
import { percentile, timed } from './measure.mjs';

const [SMALL, LARGE] = [100, 10_000];
const UPLOADERS = 20;
const UPLOADS_EACH = 10;
const PROJECTS = 40;
const QUICK_MS = 200;
const PAGE = 51; // what the page asks for

const SUITE = `const { test } = require('node:test'), assert = require('node:assert');
for (const item of ['rye', 'oats', 'barley'])
  test(\`the cart adds tax to \${item}\`, () => assert.equal(item, 'taxed'));`;

/** Makes the first row into `count`, and prints the new ids. */
const copyRows = (count) => `
  INSERT INTO recordings
    SELECT value, printf('%016x', value), 'acme/' || (value % ${PROJECTS}), lower(hex(randomblob(20))),
      pushed_ms, size, sha256, command, runtime, status, complete, started_ms, duration_ms,
      searched, trouble, failure_count
    FROM recordings, generate_series(2, ${count}) RETURNING id;
  INSERT INTO failures
    SELECT value, position, test, message, point FROM failures, generate_series(2, ${count});`;

// To upload them all would write 35 GB, so they are copies of one row and links to one file.
async function serveFilled(t, bytes, count) {
  const first = await serveLibrary(t);
  const { directory } = first;
  const { id, failureCount } = (await first.upload(bytes)).body;
  assert.equal(failureCount, 3);
  await first.command.stop();
  const copied = await run(['sqlite3', join(directory, 'index.sqlite'), copyRows(count)]);
  assert.equal(copied.status, 0, copied.stderr);
  for (const copy of copied.stdout.match(/\w+/g)) linkSync(first.pathOf(id), first.pathOf(copy));
  return serveLibrary(t, ['--max-disk', '1TB'], { directory });
}

async function uploadInTurn(library, bytes, project) {
  for (let commit = 0; commit < UPLOADS_EACH; commit++) {
    const answer = await library.beginUpload(bytes.length, { project, commit }).end(bytes).answer;
    assert.equal(answer?.status, 201, answer?.body.error);
  }
}

/** Makes the page's requests, but for its scripts and styles. Resolves to the library's count. */
async function loadPage(library, filters) {
  await (await library.fetch('')).text();
  const [facts] = await Promise.all([
    library.ask('library'),
    library.list({ ...filters, limit: PAGE }),
  ]);
  return facts.body.projects.reduce((sum, { count }) => sum + count, 0);
}

async function timeLoads(t, bytes, count, filters) {
  const library = await serveFilled(t, bytes, count);
  assert.equal(await loadPage(library, filters), count);
  let isUploading = true;
  const uploads = Promise.all(
    Array.from({ length: UPLOADERS }, (_, project) => uploadInTurn(library, bytes, project)),
  ).finally(() => (isUploading = false));
  const samples = [];
  const sample = async () => {
    while (isUploading) samples.push(await timed(() => loadPage(library, filters)));
  };
  await Promise.all([uploads, sample()]);
  assert.equal(await loadPage(library, filters), count + UPLOADERS * UPLOADS_EACH);
  await library.command.stop();
  return percentile(samples, 95);
}

async function compare(t, filters) {
  const bytes = readFileSync((await recordSource(t, SUITE)).file);
  const reference = await timeLoads(t, bytes, SMALL, filters);
  return {
    measured: await timeLoads(t, bytes, LARGE, filters),
    reference,
    against: `${SMALL} runs`,
    limit: QUICK_MS,
    target: `${QUICK_MS} ms`,
  };
}

export default {
  'library-list': (t) => compare(t, {}),

  // A text that nothing has makes it read every failure.
  'library-search': (t) => compare(t, { failure: 'no such message' }),
};
