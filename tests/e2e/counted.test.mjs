// What happens between two events, and so needs a counted recording.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { assertReplays, recordSource } from './support/record.mjs';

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
  require('node:vm').runInNewContext('for (const p = progress; p.count++ >= 0; );', { progress }, { timeout: 30 });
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
