// JDI, used as IDEs use it. tests/matrix/java-ides.test.mjs checks that the JDK's own agent gives the
// same answers, as far as it can give any.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { run } from './support/command.mjs';
import { javaCommand, recordJava, sourceOf } from './support/java.mjs';
import { serve } from './support/server.mjs';

test("an IDE's filters, steps and calls work, and its objects keep their ids", async (t) => {
  const { file } = await recordJava(t, 'ide/Shop', ['ide.Shop', 'fail']);
  const { jdwpPort } = await serve(t, file, ['--at', 'start']);
  const client = await run([...javaCommand('ide/Ide'), jdwpPort, sourceOf('ide/Shop')]);
  assert.deepEqual(
    client.stdout.trim().split('\n'),
    [
      'strings: mug <d83d><de00><0>, true',
      'super: 0, 10',
      'thread dump: 2, 1, first',
      'subtype: free, 2',
      'instance: 20, true',
      'field of one: 6, 30',
      'passed: sell, sell',
      'returned: call, pen',
      'stored: nested, true',
      'bytecode: nested, 2',
      'dropped: nested, twice, 2',
      'into the JDK: java.lang.StringBuilder.toString, true',
      'and out: jdk',
      'swapped: false, twin, pen, true',
      'collected: true, cleared, true, hidden',
      'thread: true, true',
      'passed: end of helper',
      'deferred: java.util.NoSuchElementException, next',
      'backwards',
      'before the collection: true, lent, true, twin',
      'before the swap: true, true, true, pen',
      'before the sales: 0, true, hidden, true',
      'forwards again: true, true, 1',
      'paused at: fail',
    ],
    client.stderr,
  );
});
