// Runs that end badly, and replays that cannot go on.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { reprise, run, tool } from './support/command.mjs';
import { assertReplays, recordProject, recordSource } from './support/record.mjs';

const [SIGABRT_STATUS, SIGKILL_STATUS] = [134, 137];

describe('a replay comes to the same end', { concurrency: 2 }, () => {
  test('when the heap runs out', async (t) => {
    const source =
      'console.log(Math.random()); for (const kept = []; ; ) kept.push([kept.length]);';
    const fill = (folder) => writeFileSync(join(folder, 'main.js'), source);
    const recorded = await recordProject(t, fill, ['node', '--max-old-space-size=24', 'main.js']);
    assert.equal(recorded.status, SIGABRT_STATUS);
    await assertReplays(recorded);
  });

  test('when it is killed while a Worker and a pool job never make a call', async (t) => {
    const recorded = await recordSource(
      t,
      `const { Worker } = require('node:worker_threads');
      require('node:crypto').pbkdf2('', '', 2e9, 64, 'sha512', () => {});
      const source = 'require("node:worker_threads").parentPort.postMessage(0); for (;;);';
      new Worker(source, { eval: true }).on('message', () => setTimeout(() => {
        console.log(Math.random());
        process.kill(process.pid, 'SIGKILL');
      }, 50));`,
    );
    assert.equal(recorded.status, SIGKILL_STATUS);
    await assertReplays(recorded);
  });

  test('or says where it goes round for ever', async (t) => {
    const { file } = await recordSource(
      t,
      `function spin(forever) { while (forever); }
      spin(process.env.MOOD === 'astray');`,
      { env: { MOOD: 'steady' } },
    );
    await run([tool('alter-tape'), file, `${file}2`, 'MOOD=steady', 'MOOD=astray']);
    const { status, stderr } = await reprise(['verify', `${file}2`]);
    assert.equal(status, 1);
    assert.match(
      stderr,
      /computes on and on, and does not come to event \d+.*\n +at spin .*main\.js:1:/,
    );
  });
});
