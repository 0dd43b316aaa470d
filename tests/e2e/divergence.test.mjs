// A tape with one altered result and valid checksums must never pass for the run that it was.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { reprise, run, tool } from './support/command.mjs';
import { recordSource } from './support/record.mjs';
import { scratch } from './support/scratch.mjs';

const DATE_EVENT = 2; // recorder/syscalls/kinds.h

/** Copies a recording, and moves its last reading of Date by `delta`. */
async function alterLastDate(t, original, delta) {
  const file = join(scratch(t), 'altered.reprise');
  const altered = await run([tool('alter-tape'), original, file, DATE_EVENT, -1, -1, delta]);
  assert.equal(altered.status, 0, altered.stderr);
  return { file, event: Number(altered.stdout) };
}

/** Checks that both commands report the divergence, and resolves to the report of `verify`. */
async function assertDiverges(t, recorded) {
  const { file, event } = await alterLastDate(t, recorded.file, 1_000_000);
  const verified = await reprise(['verify', file]);
  assert.equal(verified.status, 1, verified.stderr);
  assert.equal(verified.stdout, '');
  const named = /^reprise: process 1 diverged: at event (\d+) /.exec(verified.stderr);
  assert.ok(named && Number(named[1]) > event, `after event ${event}: ${verified.stderr}`);

  const replayed = await reprise(['replay', file]);
  assert.equal(replayed.status, 125);
  assert.equal(replayed.stdout, 'before\n');
  assert.ok(replayed.stderr.startsWith(named[0]), replayed.stderr);
  return verified.stderr;
}

test('an altered time that is printed', async (t) => {
  const recorded = await recordSource(
    t,
    `function report() {
      console.log('the time is ' + Date.now());
    }
    console.log('before');
    report();`,
  );

  await t.test('verifies and replays when it is altered by nothing', async (t) => {
    const { file } = await alterLastDate(t, recorded.file, 0);
    assert.equal((await reprise(['verify', file])).status, 0);
    const { status, stdout } = await reprise(['replay', file]);
    assert.deepEqual({ status, stdout }, { status: 0, stdout: recorded.stdout });
  });

  await t.test('diverges at the write, which is not printed', async (t) => {
    const report = await assertDiverges(t, recorded);
    assert.match(report, /\(.*write.*\).*: expected .+, but .+/);
    assert.match(report, /at report \(.*main\.js:2:\d+\)\n.*main\.js:5:\d+/);
  });
});

test('an altered time that names a file shows both names', async (t) => {
  const recorded = await recordSource(
    t,
    `console.log('before');
    (function probe() {
      const name = 'log-' + Date.now();
      console.log(require('node:fs').existsSync(name), name);
    })();`,
  );
  const [name] = /log-\d+/.exec(recorded.stdout);
  const report = await assertDiverges(t, recorded);
  assert.match(report, new RegExp(`expected .*"${name}", but it is "(?!${name})log-\\d+"`));
  assert.match(report, /at probe \(.*main\.js:4:\d+\)/);
});
