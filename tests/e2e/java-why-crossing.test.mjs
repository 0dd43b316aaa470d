// `why` in a JVM follows a value through a socket, to the call that wrote it before a flush.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { linesOf, recordJava } from './support/java.mjs';
import { ask } from './support/questions.mjs';

test('the chain goes on in the thread that sent a line, or bytes', async (t) => {
  const { file } = await recordJava(t, 'Quotes');
  const chain = await ask('why', file);
  assert.ok(chain.steps.some(({ text }) => text.includes('the data came from a socket')));
  assert.equal(chain.steps[chain.cause - 1].line, linesOf('Quotes')('price'));

  const { steps } = await ask('why', file, 'offer');
  assert.equal(steps.find(({ line }) => line === linesOf('Quotes')('rate'))?.value, '0.1');
});
