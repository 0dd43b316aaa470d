// V8 makes more promises under a debugger, which the program must not notice.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertReplays, recordSource } from './support/record.mjs';

const HOOKS_COME_LATE = `const { createHook, executionAsyncId } = require('node:async_hooks');
  async function wait() {
    await new Promise(setImmediate);
    console.log(executionAsyncId());
  }
  wait();
  (async () => {
    await null;
    const stacks = [], note = () => stacks.push(new Error().stack);
    createHook({ before: note, after: note, promiseResolve: note }).enable();
    await wait();
    console.log(stacks.join('\\n'));
  })();`;

test('hooks do not hear of an await that began before them', async (t) => {
  const recorded = await recordSource(t, HOOKS_COME_LATE);
  assert.match(recorded.stdout, /^0\n[1-9]\d*\n[^]*promiseBeforeHook/);
  await assertReplays(recorded);
});

test("they do if the program's own debugger is on", async (t) => {
  const recorded = await recordSource(
    t,
    `const session = new (require('node:inspector').Session)();
    session.connect();
    session.post('Debugger.enable');
    ${HOOKS_COME_LATE}`,
  );
  assert.match(recorded.stdout, /^[1-9]\d*\n[1-9]\d*\n/);
  await assertReplays(recorded);
});
