// What plain Node frees in the course of a run must not pile up under `record`.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { REPRISE, reprise, run } from './support/command.mjs';
import { eventually } from './support/eventually.mjs';
import { assertReplays, recordSource } from './support/record.mjs';
import { scratch } from './support/scratch.mjs';
import { serve } from './support/server.mjs';

const WRITE_HEAD = { bytes: 24, sizeAt: 16 }; // as in server/page/documents.h

const GC = `require('node:v8').setFlagsFromString('--expose-gc');
const gc = require('node:vm').runInNewContext('gc');`;

/** The megabytes that `round` leaves behind, once its first calls have warmed the process up. */
async function growthOf(t, round) {
  const recorded = await recordSource(
    t,
    `${GC}
    const round = ${round};
    async function sizeAfter(rounds) {
      for (let i = 0; i < rounds; i++) {
        await round();
        gc();
      }
      return process.memoryUsage.rss() / 2 ** 20;
    }
    sizeAfter(3).then(async (before) => console.log((await sizeAfter(6)) - before));`,
  );
  assert.equal(recorded.status, 0, recorded.stderr);
  const verified = await reprise(['verify', recorded.file]);
  assert.equal(verified.status, 0, verified.stderr);
  return Number(recorded.stdout);
}

// If it were all kept, each would leave 20 MB or more.
const ROUNDS = {
  'native objects, while the loop does not turn': `() => {
    for (let i = 0; i < 10000; i++) require('node:crypto').randomBytes(8);
  }`,
  'WeakRefs to an object that lives on': `() => {
    for (let i = 0; i < 50000; i++) new WeakRef(process);
    return new Promise(setImmediate);
  }`,
  'registrations that are withdrawn': `() => {
    const registry = new FinalizationRegistry(() => {});
    for (let i = 0; i < 50000; i++) {
      registry.register(process, i, process);
      registry.unregister(process);
    }
  }`,
  'what a Worker held as it ended': `() => {
    const source = 'globalThis.kept = Array.from({ length: 90000 }, () => new WeakRef(process))';
    const worker = new (require('node:worker_threads').Worker)(source, { eval: true });
    return require('node:events').once(worker, 'exit');
  }`,
};

describe('nothing piles up', { concurrency: 2 }, () => {
  for (const [name, round] of Object.entries(ROUNDS)) {
    test(name, async (t) => {
      const megabytes = await growthOf(t, round);
      assert.ok(megabytes < 12, `${megabytes} MB`);
    });
  }

  test('a large read is kept without a copy in memory, and searched for secrets', async (t) => {
    const recorded = await recordSource(
      t,
      `const fs = require('node:fs');
      const peak = () => /VmHWM:\\s+(\\d+)/.exec(fs.readFileSync('/proc/' + process.ppid + '/status'))[1];
      const content = Buffer.alloc(64 << 20, 'some text\\n');
      content.write(' ghp_' + 'aBc'.repeat(12) + ' ', 30 << 20);
      fs.writeFileSync('large', content);
      const before = peak();
      const isSame = fs.readFileSync('large').equals(content);
      fs.readFileSync('large'); // the launcher has stored the first by the end of this
      console.log(isSame, (peak() - before) >> 10);`,
    );
    const [isSame, megabytes] = recorded.stdout.split(' ');
    assert.deepEqual([isSame, megabytes < 32], ['true', true], recorded.stdout);
    assert.match(recorded.stderr, /a GitHub token/);
    await assertReplays(recorded);
  });

  test('a large write to the output is kept whole', async (t) => {
    const source = `const parts = ['a', '', 'b', 'c'].map((text) => Buffer.from(text.repeat(700000)));
      require('node:fs').writevSync(1, parts);`;
    const cwd = scratch(t);
    await run(['sh', '-c', '"$@" >out', '-', REPRISE, 'record', '--', 'node', '-e', source], {
      cwd,
    });
    const { timeline } = await serve(t, join(cwd, 'run.reprise'));
    await eventually(async () => assert.equal((await fetch(timeline + 'run.json')).status, 200));
    const rows = Buffer.from(await (await fetch(timeline + 'output')).arrayBuffer());
    let text = '';
    for (let at = 0, size; at < rows.length; at += WRITE_HEAD.bytes + size) {
      size = rows.readUInt32LE(at + WRITE_HEAD.sizeAt);
      text += rows.subarray(at + WRITE_HEAD.bytes).toString('utf8', 0, size);
    }
    assert.ok(text === ['a', 'b', 'c'].map((letter) => letter.repeat(700000)).join(''));
  });

  test('resources are let go of, though a debugger makes promises that use up async ids', async (t) => {
    const recorded = await recordSource(
      t,
      `${GC}
      const { AsyncResource, createHook } = require('node:async_hooks');
      const soon = new Promise(setImmediate), early = Promise.all([soon, soon, soon]);
      let destroyed = 0;
      const ids = new Set();
      createHook({ destroy: (id) => (destroyed += ids.has(id)) }).enable();
      early.then(() => {
        for (let i = 0; i < 3; i++) ids.add(new AsyncResource('dropped').asyncId());
        setImmediate(gc);
        setTimeout(() => setImmediate(() => console.log(destroyed)), 20);
      });`,
    );
    assert.equal(recorded.stdout, '3\n');
    await assertReplays(recorded);
  });

  test('destroy hooks are called in a loop of awaits', async (t) => {
    const recorded = await recordSource(
      t,
      `${GC}
      let destroyed = 0;
      require('node:async_hooks').createHook({ destroy: () => destroyed++ }).enable();
      (async () => {
        for (let i = 0; i < 30000; i++) await (i % 1000 || gc());
        console.log(destroyed);
      })();`,
    );
    // Node calls them once 16,384 are due.
    assert.ok(Number(recorded.stdout) > 16384, recorded.stdout);
    await assertReplays(recorded);
  });
});
