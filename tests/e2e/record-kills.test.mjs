// Whenever `record` is killed, what it leaves opens, and replays a part of what happened.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { REPRISE, reprise, start } from './support/command.mjs';
import { infoOf } from './support/record.mjs';
import { scratch } from './support/scratch.mjs';

const KILLS = Number(process.env.KILLS ?? 6);
const LONGEST_WAIT_MS = 1500;

// It keeps the recorder writing. Its children give --max-size something to drop.
const PROGRAM = `
  const file = fs.openSync('/dev/urandom'), bytes = Buffer.alloc(1 << 16);
  for (let i = 1; ; i++) {
    fs.readSync(file, bytes);
    fs.writeSync(1, bytes.toString('hex', 0, 4) + '\\n');
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 4);
    if (i % 20 === 0) child_process.spawnSync('node', ['-e', 'fs.readSync(fs.openSync("/dev/urandom"), Buffer.alloc(3e6))']);
  }`;

const waitBefore = (kill) =>
  createHash('sha1').update(`${kill}`).digest().readUInt16BE() % LONGEST_WAIT_MS;

test(`${KILLS} kills of record leave no file that is wrong`, async (t) => {
  let replayedLines = 0;
  for (let kill = 0; kill < KILLS; kill++) {
    await t.test(`after ${waitBefore(kill)} ms`, async (t) => {
      const folder = scratch(t);
      const file = join(folder, 'run.reprise');
      const flags = kill % 2 ? ['--max-size=16MB'] : [];
      const command = start(t, [REPRISE, 'record', '-o', file, ...flags, 'node', '-e', PROGRAM], {
        detached: true,
      });
      if (kill % 3) await command.expect('stdout', /\n/);
      await sleep(waitBefore(kill));
      process.kill(-command.child.pid, 'SIGKILL');
      const { stdout } = await command.finish();
      if (!stdout && !readdirSync(folder).length) return;

      assert.deepEqual(readdirSync(folder), ['run.reprise']);
      assert.equal((await infoOf(file)).complete, false);
      const replayed = await reprise(['replay', file]);
      assert.match(replayed.stderr, /^(reprise: .*(stops|dropped).*\n)+$/);
      assert.ok(stdout.startsWith(replayed.stdout));
      replayedLines += replayed.stdout.split('\n').length - 1;
    });
  }
  assert.ok(replayedLines > 0);
});
