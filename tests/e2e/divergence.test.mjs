// A tape with one altered result and valid checksums must never pass for the run that it was.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { reprise, run, tool } from './support/command.mjs';
import { contract } from './support/contract.mjs';
import { eventually } from './support/eventually.mjs';
import { recordSource } from './support/record.mjs';
import { scratch } from './support/scratch.mjs';
import { serve } from './support/server.mjs';
import { RESUME, REVERSE } from './support/travel.mjs';

const [DATE_EVENT, WRITE_EVENT] = [2, 65]; // recorder/syscalls/kinds.h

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

contract('a run that diverges opens up to there, and says so', async (t, runtime) => {
  // The hash of what the third round prints is changed. It is the second field from the end.
  const file = join(scratch(t), 'altered.reprise');
  const write = { node: 3, jvm: 2 }[runtime.name];
  const original = (await runtime.record()).file;
  const altered = await run([tool('alter-tape'), original, file, WRITE_EVENT, write, -2, 1]);
  assert.equal(altered.status, 0, altered.stderr);
  const shortfall = new RegExp(
    `This is not the failure, .*\\n.* diverged: at event ${Number(altered.stdout)} \\(write\\)`,
  );

  const stack = await reprise(['stack', file, '--at', 'failure', '--json']);
  assert.equal(stack.status, 0, stack.stderr);
  const answer = JSON.parse(stack.stdout);
  assert.match(answer.shortfall, shortfall);
  assert.doesNotMatch(answer.shortfall, /SharedArrayBuffer/);

  const log = await reprise(['log', file, '--at', runtime.locationOf('say'), 'total']);
  assert.deepEqual(log.stdout.match(/\d+$/gm), ['10', '30', '60']);
  assert.match(log.stderr, /diverged: at event/);

  const profile = await reprise(['profile', file]);
  assert.equal(profile.status, 0, profile.stderr);
  assert.match(profile.stderr, /the end is taken to be just before that/);

  const server = await serve(t, file, ['--at', 'failure']);
  const client = await runtime.attach(t, server.url);
  assert.ok(client.stack().includes('say'), client.stack().join());
  const notes = () => client.events.filter(({ method }) => method === 'Runtime.consoleAPICalled');
  await eventually(() =>
    assert.match(
      notes()
        .map(({ params }) => params.args[0].value)
        .join('\n'),
      shortfall,
    ),
  );
  assert.match(server.command.stderr, shortfall);

  await client.breakAt('call');
  assert.deepEqual(await client.trail([REVERSE, REVERSE, RESUME], 'round'), [
    'call 3',
    'call 2',
    'call 3',
  ]);
  await client.move(RESUME);
  assert.ok(client.stack().includes('say'), client.stack().join());
  await eventually(() => assert.match(server.command.stderr, /This is not the end of the run/));
});

test("neither Node's own shared memory nor a buffer on one thread is blamed", async (t) => {
  const recorded = await recordSource(
    t,
    `console.log('before');
    structuredClone(new SharedArrayBuffer(4));
    require('node:module').register('data:text/javascript,');
    const worker = new (require('node:worker_threads').Worker)('', { eval: true });
    worker.on('exit', () => console.log(Date.now()));`,
  );
  assert.doesNotMatch(await assertDiverges(t, recorded), /SharedArrayBuffer/);
});
