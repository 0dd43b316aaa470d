// Stack overflows, recorded with the default options.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { askForLines, lineIn } from './support/questions.mjs';
import { assertReplays, recordSource } from './support/record.mjs';
import { BACK, BACK_OUT, RESUME, REVERSE, debugReplay } from './support/travel.mjs';

// Each prints its depth and its stack trace. A negative number recurses for ever.
const RECURSIONS = `let depth;
const ping = (n) => (depth++, n ? pong(n - 1) + 1 : 0);
const pong = (n) => ping(n);
const mapped = (n) => (depth++, n ? [n - 1].map(mapped) : 0);
const matching = (n) => (depth++, /(a+)(b*)(c)?/.exec('aab'), n ? matching(n - 1) : 0);
const nested = (n) => ({ toJSON: () => (depth++, n ? { inner: nested(n - 1) } : 0) });
const getter = (n) => ({ get value() { return depth++, n ? getter(n - 1).value : 0; } });
class Chain { constructor(n) { depth++; this.next = n && new Chain(n - 1); } }
function* generate(n) { depth++; if (n) yield* generate(n - 1); }
async function awaiting(n) { depth++; if (n) await awaiting(n - 1); }
function cleaning(n) { try { if (n) cleaning(n - 1); } finally { ping(3); } }
const ways = [ping, mapped, matching, (n) => JSON.stringify(nested(n)), (n) => getter(n).value,
  (n) => new Chain(n), (n) => [...generate(n)], awaiting, cleaning];
(async () => {
  for (const way of ways) {
    for (let round = 0; round < 300; round++) await way(30);
    depth = 0;
    try { await way(-1); } catch (error) { console.log(depth, error.stack); }
  }
})();`;

const inWorker = (source) =>
  `new (require('node:worker_threads').Worker)(${JSON.stringify(source)},
    { eval: true, resourceLimits: { stackSizeMb: 1 } });`;

describe('a stack overflow', { concurrency: 2 }, () => {
  for (const [where, source] of [
    ['on the main thread', RECURSIONS],
    ['in a Worker', inWorker(RECURSIONS)],
  ]) {
    test(`replays at the same depth ${where}`, async (t) => {
      const recorded = await recordSource(t, source);
      assert.equal(recorded.stdout.match(/^\d{3,} RangeError: Maximum call stack/gm).length, 9);
      assert.doesNotMatch(recorded.stderr, /^reprise:/m);
      await assertReplays(recorded);
    });
  }

  test('inside V8 is named, and comes where it would unrecorded', async (t) => {
    const recorded = await recordSource(t, 'Math.max(...Array(128_000).fill(0));');
    assert.match(recorded.stderr, /^reprise: .*its stack overflowed inside V8/m);
    await assertReplays(recorded);
  });

  test('is at the same depth while debugging', async (t) => {
    const source = `let depth = 0, padding = Array(200).fill(0);
      function descend(n) {
        depth = n; // descend
        return descend(n + 1, ...padding) + 1; // call
      }
      try {
        descend(1);
      } catch {
        console.log(depth); // caught
      }`;
    const client = await debugReplay(t, source);
    const deepest = Number(client.recorded.stdout);
    const depth = async () => (await client.type('depth')).result.value;
    await client.runTo('caught');
    assert.equal(await depth(), deepest);

    await client.send('Debugger.setPauseOnExceptions', { state: 'all' });
    await client.move(REVERSE);
    assert.match(client.pause.data.description, /^RangeError/);
    await client.send('Debugger.setPauseOnExceptions', { state: 'none' });
    assert.deepEqual(await client.trail([BACK_OUT, BACK, BACK]), ['call', 'call', 'descend']);
    assert.equal(await depth(), deepest - 1);
    await client.breakAt('descend');
    await client.breakAt('caught');
    assert.deepEqual(await client.trail([RESUME]), ['caught']);

    const at = `main.js:${lineIn(source, 'descend')}`;
    const hits = await askForLines('log', client.recorded.file, '--at', at, 'n');
    assert.deepEqual([hits.length, hits.at(-1).value], [deepest, deepest]);
  });
});
