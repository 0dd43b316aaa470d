// A trace lets the JVM run compiled code between the calls that it lists.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { recordJava } from './support/java.mjs';
import { ask, askForLines } from './support/questions.mjs';

const show = ({ depth, name, arguments: given, result, threw }) =>
  `${depth} ${name.replace('TracedTest', '')}(${given}) ${threw?.split(':')[0] ?? result}`;

test("a test's trace has all its own calls, however long its libraries work", async (t) => {
  const { file } = await recordJava(t, 'TracedTest', ['org.junit.runner.JUnitCore', 'TracedTest']);
  const calls = await askForLines('trace', file, '--test', 'TracedTest.b');
  calls.sort((a, b) => a.startMs - b.startMs);
  assert.deepEqual(calls.filter(({ name }) => !name.endsWith('>')).map(show), [
    '0 .b() void',
    '1 .empty(mock(Till) {}) void',
    '1 .loops(3) 0',
    '1 .returns() 4000',
    '1 .fails() java.lang.NullPointerException',
    '0 .outlasts() true',
  ]);

  const { point } = calls.find(({ name }) => name.endsWith('loops'));
  const [first, ...others] = (await ask('stack', file, '--at', point)).threads;
  assert.deepEqual(first.frames[0].locals, { left: '3' });
  assert.equal(others.find(({ name }) => name === 'Reference Handler').state, 'waiting');

  const library = await askForLines('trace', file, '--test', 'TracedTest.b', '--in', 'Assert.java');
  assert.equal(show(library.at(-1)), '1 org.junit.Assert.assertEquals(null,0,0) void');
});
