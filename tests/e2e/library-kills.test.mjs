// Whenever `serve` is killed, it keeps what it acknowledged, and holds no file that is wrong.
// KILLS is the number of kills, and REPRISE_SEED chooses their moments.
import assert from 'node:assert/strict';
import { readFileSync, readdirSync, watch } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { serveLibrary, sha256 } from './support/library.mjs';
import { randomFrom } from './support/programs.mjs';
import { infoOf, recordSource } from './support/record.mjs';
import { scratch } from './support/scratch.mjs';

const KILLS = Number(process.env.KILLS ?? 4);
const SEED = Number(process.env.REPRISE_SEED ?? 0);
const UPLOADERS = 3;
const LONGEST_WAIT_MS = 200;
const LATEST_WRITE = 40;

/** Adds to `kept` each upload that is acknowledged, until one gets no answer. */
async function uploadUntilKilled(library, project, samples, kept) {
  for (let commit = 0; ; commit++) {
    const { bytes } = samples[commit % samples.length];
    const upload = library.beginUpload(bytes.length, { project, commit });
    const answer = await upload.end(bytes).answer;
    if (!answer) return;
    assert.equal(answer.status, 201, answer.body.error);
    kept.add(answer.body.id);
  }
}

// Adding a row takes so little of an upload's time that a kill by the clock seldom meets it.
function afterWritesToIndex({ directory }, count) {
  return new Promise((resolve) => {
    const watcher = watch(directory, { persistent: false }, () => {
      if (count-- === 0) resolve(watcher.close());
    });
  });
}

/** Resolves to the rows. */
async function assertSound(library, samples, kept) {
  const rows = await library.list({ limit: 500 });
  const ids = rows.map(({ id }) => id);
  const lost = [...kept].filter((id) => !ids.includes(id));
  assert.deepEqual(lost, []);
  assert.deepEqual(library.files('pending'), []);
  assert.deepEqual(library.files('recordings').sort(), ids.map((id) => `${id}.reprise`).sort());
  let size = 0;
  for (const row of rows) {
    const { bytes: sent, failures } = samples[Number(row.commit) % samples.length];
    assert.ok(sent.equals(await library.download(row.id)), `${row.id} is not what was sent`);
    assert.equal(row.sha256, sha256(sent));
    assert.equal(row.failures.length, failures.length);
    size += sent.length;
  }
  assert.equal((await library.ask('library')).body.size, size);
  return rows;
}

test(`${KILLS} kills of serve lose no upload, and leave no file that is wrong`, async (t) => {
  const samples = [];
  for (const source of ['', 'throw new Error("no")']) {
    const { file } = await recordSource(t, source);
    // `info` stores the failures in the file, if `record` had no time to find them.
    const { failures } = await infoOf(file);
    samples.push({ bytes: readFileSync(file), failures });
  }
  const random = randomFrom(SEED);
  const directory = scratch(t);
  const kept = new Set();
  const seen = { acknowledged: 0, unanswered: 0, pending: 0, halfAdded: 0 };
  let library = await serveLibrary(t, [], { directory });

  for (let kill = 0; kill < KILLS; kill++) {
    const keptBefore = kept.size;
    const moment =
      kill % 2
        ? afterWritesToIndex(library, random.below(LATEST_WRITE))
        : sleep(random.below(LONGEST_WAIT_MS));
    const uploading = Promise.all(
      Array.from({ length: UPLOADERS }, (_, i) =>
        uploadUntilKilled(library, `${kill}.${i}`, samples, kept),
      ),
    );
    await Promise.race([moment, uploading]);
    library.command.child.kill('SIGKILL');
    await uploading;
    assert.equal((await library.command.finish()).signal, 'SIGKILL', library.command.stderr);
    const pending = readdirSync(join(directory, 'pending'));

    library = await serveLibrary(t, [], { directory });
    const rows = await assertSound(library, samples, kept);
    seen.acknowledged += kept.size - keptBefore;
    seen.unanswered += rows.length - kept.size;
    seen.pending += pending.length;
    seen.halfAdded += rows.filter(({ id }) => pending.includes(`${id}.reprise`)).length;

    // The newest stays to go through the next kill. All of them would take gigabytes.
    kept.clear();
    for (const { id } of rows.slice(0, 1)) kept.add(id);
    for (const { id } of rows.slice(1)) assert.equal((await library.remove(id)).status, 200);
  }
  await library.command.stop();
  t.diagnostic(JSON.stringify(seen));
  assert.ok(seen.pending > 0, 'no kill came during an upload');
});
