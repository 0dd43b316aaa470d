// What `stack` shows of a test that failed: its values, and what scheduled it.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { reprise } from './support/command.mjs';
import { ask, lineIn } from './support/questions.mjs';
import { recordProject, recordSource } from './support/record.mjs';
import { OWN_RUNNER, runnerProject } from './support/runners.mjs';

const SUITE = `const { describe, it } = require('node:test');
const assert = require('node:assert');
const { setTimeout: sleep } = require('node:timers/promises');
class Purse { #coins = 3; }
class Stuck { [Symbol('state')] = 1; get never() { for (;;); } }
describe('cart', () => {
  let cart, unused = 1, total = 2;
  it('is filled', async () => {
    await sleep(unused + total);
    cart = { total: 4711, items: [{ name: 'mug' }] };
  });
  it('is empty', async () => {
    const response = new Response('', { status: 413, headers: { etag: 'x' } });
    const error = Object.assign(new Error('outer', { cause: new TypeError('inner') }), { code: 7 });
    const index = new Map([['mug', new Set([1])]]), query = new URLSearchParams('a=1');
    const purse = new Purse(), stuck = new Stuck();
    await sleep(1); // await
    assert.equal(cart.total, 0, ['unused', response, error, index, query, purse, stuck].length);
  });
});`;

test('stack tells what a failed test saw', async (t) => {
  const { file } = await recordProject(t, runnerProject(SUITE), ['node', 'main.js'], {
    env: OWN_RUNNER,
  });
  const [{ frames, scheduled }] = (await ask('stack', file)).threads;
  const { response, ...others } = frames[0].locals;

  await t.test('with the outer variables that it uses, and what each value holds', () => {
    assert.match(response, /^Response {.*status: 413, ok: false.*"etag" => "x"/);
    assert.deepEqual(others, {
      error: 'Error: outer {code: 7, cause: TypeError: inner}',
      index: 'Map(1) {"mug" => Set(1) {1}}',
      query: 'URLSearchParams(1) {"a" => "1"}',
      purse: 'Purse {#coins: 3}',
      stuck: 'Stuck {Symbol(state): 1}',
      cart: '{total: 4711, items: [{name: "mug"}]}',
    });
  });

  await t.test('and was scheduled by its own await, not by the test before', () => {
    assert.deepEqual(
      scheduled.map(({ description, frames }) => [description, frames.map(({ line }) => line)]),
      [['await', [lineIn(SUITE, 'await')]]],
    );
  });

  await t.test('but not at an event after the end of the run', async () => {
    const { status, stderr } = await reprise(['stack', file, '--at', '1.0.9999999']);
    assert.deepEqual([status, /has no point 1.0.9999999/.test(stderr)], [125, true]);
  });
});

test('a printed stack has the frames of a library that was called, but not of a runner', async (t) => {
  const { file } = await recordSource(
    t,
    `const library = (name) => eval(\`(function \${name}(f) { f(); })\\n//# sourceURL=/node_modules/\${name}.js\`);
    function inner() { throw new Error('no'); }
    function outer() { library('each')(inner); }
    setTimeout(library('run'), 1, outer);`,
  );
  const [printed] = (await reprise(['stack', file])).stdout.split('scheduled by');
  assert.deepEqual(printed.match(/(?<=^ {2}at )\w+/gm), ['inner', 'each', 'outer']);
  assert.equal((await ask('stack', file)).threads[0].frames[3].function, 'run');
});
