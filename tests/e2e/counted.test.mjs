// What happens between two events, and so needs a counted recording.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { reprise } from './support/command.mjs';
import { assertReplays, recordProgram, recordSource } from './support/record.mjs';

const OVERFLOW = `let depth;
function descend(left) {
  depth++;
  return left ? descend(left - 1) + 1 : 0;
}
function probe() {
  for (let round = 0; round < 300; round++) descend(300);
  depth = 0;
  try {
    descend(-1);
  } catch (error) {
    return error.message + ' at ' + depth;
  }
}
console.log(probe(), probe(), probe());`;

const TIMEOUT = `const progress = { count: 0 };
try {
  require('node:vm').runInNewContext('for (const p = progress; p.count++ >= 0; );', { progress }, { timeout: 200 });
} catch (error) {
  console.log(error.code, progress.count);
}`;

const inWorker = (source) =>
  `new (require('node:worker_threads').Worker)(${JSON.stringify(source)}, { eval: true });`;

const COUNTED = {
  'the depth of a stack overflow': [OVERFLOW, /size exceeded at \d{4,}/],
  'the depth of a stack overflow in a Worker': [inWorker(OVERFLOW), /size exceeded at \d{4,}/],
  'how far a script came before its timeout': [TIMEOUT, /^ERR_SCRIPT_EXECUTION_TIMEOUT [1-9]/],
  'a timeout in a regular expression': [
    `const seen = { count: 0 };
    try {
      const source = 'while (++seen.count < 1e5); /(a+)+b/.test("a".repeat(99))';
      require('node:vm').runInNewContext(source, { seen }, { timeout: 500 });
    } catch (error) {
      console.log(error.code, seen.count);
    }`,
    /^ERR_SCRIPT_EXECUTION_TIMEOUT 100000/,
  ],
  'how far a Worker came before it was terminated': [
    `const count = new Int32Array(new SharedArrayBuffer(4));
    const source = \`const { workerData, parentPort } = require('node:worker_threads');
      parentPort.postMessage(0);
      for (;;) if (++workerData[0] % 1000 === 0) Date.now();\`;
    const worker = new (require('node:worker_threads').Worker)(source, { eval: true, workerData: count });
    worker.on('message', () => setTimeout(() => worker.terminate().then(() => console.log(count[0])), 20));`,
    /^[1-9]\d+\n$/,
  ],
  "an overflow under the program's own coverage": [
    `const session = new (require('node:inspector').Session)();
    session.connect();
    session.post('Profiler.enable');
    session.post('Profiler.startPreciseCoverage', { callCount: true, detailed: true });
    eval('function twice() {} twice(), twice(); //# sourceURL=covered.js');
    session.post('Profiler.takePreciseCoverage', (_, { result }) =>
      console.log('calls', result.find(({ url }) => url === 'covered.js').functions[1].ranges[0].count));
    session.post('Profiler.stopPreciseCoverage');
    ${OVERFLOW}`,
    /^calls 2\n.*size exceeded/,
  ],
};

describe('--counted keeps', { concurrency: 2 }, () => {
  for (const [name, [source, stdout]] of Object.entries(COUNTED)) {
    test(name, async (t) => {
      const recorded = await recordSource(t, source, { flags: ['--counted'] });
      assert.match(recorded.stdout, stdout);
      assert.equal(recorded.stderr, '');
      await assertReplays(recorded);
    });
  }
});

test('without --counted, record says what needed it', async (t) => {
  const { stderr } = await recordSource(t, TIMEOUT);
  assert.match(stderr, /^reprise: .*vm timeout.*; record with --counted/m);
});

const recordRace = (t, race, flags) =>
  recordProgram(t, join(import.meta.dirname, 'counted/races.js'), { args: [race], flags });

// Most of these end only once the race has gone wrong, so a recording that hid it would hang.
for (const race of [
  'increment',
  'a lock that is tested and then set',
  'spin loops',
  'WebAssembly',
]) {
  test(`--counted keeps a race on shared memory: ${race}`, async (t) => {
    const recorded = await recordRace(t, race, ['--counted']);
    assert.match(recorded.stdout, /^[1-9]\d*\n$/);
    assert.equal(recorded.stderr, '');
    await assertReplays(recorded);
  });
}

test('a thread that is preempted can be asked what it saw', async (t) => {
  const { file } = await recordRace(t, 'spin loops', ['--counted']);
  const asked = await reprise(['log', file, '--worker', '2', '--at', 'races.js:69', 'cells[2]']);
  const turns = Array.from({ length: 50 }, (_, round) => String(round * 3 + 1));
  assert.deepEqual(asked.stdout.match(/\d+$/gm), turns, asked.stderr);
});

test('a spin loop in WebAssembly lets the others go on, with a warning', async (t) => {
  const { status, stderr } = await recordRace(t, 'a spin loop in WebAssembly', ['--counted']);
  assert.equal(status, 0);
  assert.match(stderr, /^reprise: .*WebAssembly or native code ran for long/);
});

test('without --counted, a divergence names a race as a guess', async (t) => {
  const { file } = await recordSource(
    t,
    `const cells = new Int32Array(new SharedArrayBuffer(8));
    const source = \`const cells = require('node:worker_threads').workerData;
      while (++cells[0] < 5e7 || !Atomics.load(cells, 1));\`;
    const worker = new (require('node:worker_threads').Worker)(source, { eval: true, workerData: cells });
    worker.on('online', function look() {
      if (!Atomics.load(cells, 0)) return setImmediate(look);
      console.log(cells[0]);
      Atomics.store(cells, 1, 1);
    });`,
  );
  const { status, stderr } = await reprise(['verify', file]);
  assert.equal(status, 1);
  assert.match(stderr, /diverged: .*\n.*A guess is a race on a SharedArrayBuffer.*--counted/);
});
