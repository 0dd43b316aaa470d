// Nothing that a debugger turns on may change the run, or crash its replay.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { connect } from './support/cdp.mjs';
import { askForLines, lineIn } from './support/questions.mjs';
import { recordProgram, recordProject, recordSource } from './support/record.mjs';
import { serve } from './support/server.mjs';

const REJECTED = `async function load(path) {
  await require('node:fs/promises').readFile(path).catch(() => {}); // read
  await Promise.resolve('{').then(JSON.parse).catch(() => {});
}
load('first').then(() => load('second'));`;

test('log passes promises that are rejected while no function runs', async (t) => {
  const { file } = await recordSource(t, REJECTED);
  const at = `main.js:${lineIn(REJECTED, 'read')}`;
  const hits = await askForLines('log', file, '--at', at, 'path');
  assert.deepEqual(
    hits.map((hit) => hit.value),
    ['first', 'second'],
  );
});

// Node calls the handler inside a TryCatch of its own, and V8 refuses to call Math.random() there.
const HANDLED = `process.on('uncaughtException', (error) => {
  console.log(error.message); // handle
});
queueMicrotask(() => { throw new Error('first'); });
setTimeout(() => { throw new Error('second'); });`;

test('an expression with side effects leaves a handler of uncaught errors alone', async (t) => {
  const { file } = await recordSource(t, HANDLED);
  const at = `main.js:${lineIn(HANDLED, 'handle')}`;
  const hits = await askForLines('log', file, '--at', at, 'Math.random(), error.message');
  assert.deepEqual(
    hits.map((hit) => hit.value),
    ['first', 'second'],
  );
});

test('an expression that throws does not set off --abort-on-uncaught-exception', async (t) => {
  const fill = (folder) => writeFileSync(join(folder, 'main.js'), 'let a = 1;\na = 2;\na = 3;');
  const argv = ['node', '--abort-on-uncaught-exception', 'main.js'];
  const { file } = await recordProject(t, fill, argv);
  const client = await connect(t, (await serve(t, file, ['--at', 'start'])).url);
  await client.begin();
  const urlRegex = 'main\\.js$';
  await client.send('Debugger.setBreakpointByUrl', { urlRegex, lineNumber: 1, condition: 'no.b' });
  await client.send('Debugger.setBreakpointByUrl', { urlRegex, lineNumber: 2 });
  await client.move('Debugger.resume');
  assert.deepEqual([client.line, await client.evaluate('a')], [3, 2]);
});

// Node catches the error in native code and throws it again, with the first throw's location.
const RETHROWN = `require('node:inspector').console.assert(false);
let count = 1;
require('node:vm').runInThisContext('\\n\\n\\n\\nnull.x', { displayErrors: false });`;

test('pausing at exceptions with an ignore list stops at each throw, and at the end', async (t) => {
  const { file } = await recordProject(t, () => {}, ['node', '-e', RETHROWN]);
  const client = await connect(t, (await serve(t, file, ['--at', 'end'])).url);
  await client.begin();
  const end = await client.send('TimeTravel.getPoint');
  await client.move('TimeTravel.goTo', { point: 'start' });
  await client.send('Debugger.setBlackboxPatterns', { patterns: ['/node_modules/'] });
  await client.send('Debugger.setPauseOnExceptions', { state: 'all' });
  assert.equal((await client.move('Debugger.resume')).reason, 'exception');
  assert.equal(client.line, 5);
  for (let pauses = 0; client.pause.reason === 'exception' && pauses < 10; pauses++) {
    await client.move('Debugger.resume');
  }
  assert.deepEqual(await client.send('TimeTravel.getPoint'), end);
});

// The module is (import "js" "back" (func)) (func (export "run") call 0).
const MIXED = `const bytes = Buffer.from('0061736d01000000010401600000020b01026a73046261636b0000' +
  '030201000707010372756e00010a0601040010000b', 'hex');
let calls = 0;
const back = () => {
  calls++; // back
};
const { run } = new WebAssembly.Instance(new WebAssembly.Module(bytes), { js: { back } }).exports;
const session = new (require('node:inspector').Session)();
globalThis.keys = new Set([1, 2]).values();
session.connect();
run();
if (calls) calls++; // after
session.post('Runtime.evaluate', { expression: 'globalThis.a = 1', throwOnSideEffect: true }); // ask
console.log(calls, globalThis.a, [...keys]); // print`;

test("moves pass WebAssembly and the program's own guarded evaluation", async (t) => {
  const { file } = await recordSource(t, MIXED);
  const at = (name) => `main.js:${lineIn(MIXED, name)}`;
  const [hit] = await askForLines('log', file, '--at', at('back'), 'new Set(keys).size');
  assert.equal(hit.value, 2);
  const client = await connect(t, (await serve(t, file, ['--at', hit.point])).url);
  await client.begin();
  await client.send('Debugger.setBlackboxPatterns', { patterns: ['^node:'] });
  await client.move('Debugger.stepOut');
  assert.equal(client.line, lineIn(MIXED, 'after'));

  const lineNumber = lineIn(MIXED, 'print') - 1;
  await client.send('Debugger.setBreakpointByUrl', { urlRegex: 'main\\.js$', lineNumber });
  await client.move('Debugger.resume');
  await client.move('TimeTravel.stepBackInto');
  assert.equal(client.line, lineIn(MIXED, 'ask'));
});

test("Continue passes the pauses of the program's own debugger", async (t) => {
  const { file } = await recordProgram(t, join(import.meta.dirname, 'programs/own-debugger.js'));
  const client = await connect(t, (await serve(t, file, ['--at', 'start'])).url);
  await client.begin();
  await client.send('Debugger.setBlackboxPatterns', { patterns: ['^node:'] });
  const callerColumn = async () =>
    (await client.move('Debugger.resume')).callFrames[1].location.columnNumber;
  assert.deepEqual([await callerColumn(), await callerColumn()], [12, 20]);
});
