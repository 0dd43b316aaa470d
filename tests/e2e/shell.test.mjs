// What is Node's own in `eval`, `changes` and `exceptions`: its values, awaits, promises and Workers.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { reprise } from './support/command.mjs';
import { ask, askForLines, frameAt, lineIn } from './support/questions.mjs';
import { recordSource } from './support/record.mjs';
import { shared } from './support/shared.mjs';

const SOURCE = `const { Worker } = require('node:worker_threads');
const { readFile } = require('node:fs/promises');
const { test } = require('node:test');
const state = { count: 0 }; // made
async function deep() {
  await null;
  throw new Error('deep'); // deep
}
test('writes', async () => {
  state.count += await Promise.resolve(5); // awaited
  await (async () => await deep())().catch(() => {});
  try {
    await readFile('/nowhere'); // rejected
  } catch {}
  await new Promise((resolve) => new Worker(__dirname + '/main.js', { argv: ['worker'] }).on('error', resolve));
});
test('fails', () => {
  Object.assign(state, { count: 9 }); // assigned
  throw new Error('count is ' + state.count); // fail
});
`.replace('const state', "if (process.argv[2]) throw new Error('worker'); // worker\n$&");

const recorded = async () =>
  (await shared('shell', (parent) => recordSource(null, SOURCE, { parent }))).file;
const line = (mark) => lineIn(SOURCE, mark);

test('eval gives JSON for what has none, and says when it is cut', async () => {
  const file = await recorded();
  const odd = '(o => (o.self = o))({ big: 1n, none: undefined, tenth: 0.1 })';
  const { value, cut } = await ask('eval', file, odd);
  assert.deepEqual(
    [value, cut],
    [{ big: '1n', none: null, tenth: 0.1, self: '[Circular]' }, false],
  );
  const long = await ask('eval', file, 'Array(10001).fill(0)');
  assert.deepEqual([long.value.at(-1), long.cut], ['… 1 more', true]);
  const { stderr } = await reprise(['eval', file, 'process.reallyExit(0)', '--test', 'fails']);
  assert.match(stderr, /ended its copy of the process/);
});

test('changes names the line and the test of a write after an await', async () => {
  const file = await recorded();
  const { point } = await ask('eval', file, '0', '--test', 'fails');
  const changes = await askForLines('changes', file, 'state.count', '--at', point);
  assert.deepEqual(
    changes.map((change) => [change.line, change.text, change.test]),
    [
      [line('made'), '0', null],
      [line('awaited'), '5', 'writes'],
      [line('assigned'), '9', 'fails'],
    ],
  );
});

test('exceptions has rejections, Workers, and the failure of a test', async () => {
  const file = await recorded();
  const thrown = await askForLines('exceptions', file);
  assert.deepEqual(
    thrown.map((each) => [each.line, each.caught]),
    [
      [line('deep'), true],
      [line('rejected'), true],
      [line('worker'), false],
      [line('fail'), false],
    ],
  );
  assert.equal((await frameAt(file, thrown[1].point)).line, line('rejected'));
});

test("a test's start in another recording is refused", async () => {
  const file = await recorded();
  const parts = (await askForLines('tests', file))[0].start.split('.');
  parts[2] -= 5;
  const { stderr } = await reprise(['stack', file, '--at', parts.join('.')]);
  assert.match(stderr, /from another recording/);
});
