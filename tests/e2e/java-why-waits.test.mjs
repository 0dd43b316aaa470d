// What `why` says of a timeout in Java.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { recordJava, sourceOf } from './support/java.mjs';
import { frameAt } from './support/questions.mjs';
import { leavingToMatrix } from './support/thorough.mjs';
import { assertExplains } from './support/waits.mjs';

const TIMEOUTS = [
  ['thrown', 'swallowed-error', /a latch\. .* counted it down, but .* \(NumberFormatException/],
  ['skipped', 'skipped-call', /a future\. .* completed it, but `status == 200` at .* was false/],
  ['deadlock', 'deadlock', /which "clerk" held, and "clerk" waited at .* for a lock/],
  ['early', 'missed-signal', /the last `notifyAll`, at .*, came before the wait began/],
  ['kept', 'skipped-call', /"counter" held when it ended\. .*`items == 0` at .* was true/],
  ['referred', 'skipped-call', /`onServed` was not called, since `!isKeptAlive` at .* was false/],
  ['polling', 'endless-loop', /`!isOpen` stayed true/],
  ['empty', 'skipped-call', /an item in a queue\. .*`stock > 3` at .* was false/],
  ['permit', 'skipped-call', /a permit\. .* released one, but `guests == 0` at .* was true/],
  ['signalled', 'missed-signal', /the last `signalAll`, at .*, came before the wait began/],
];

// Each case takes several replays.
const IS_RUN = leavingToMatrix(
  'early',
  'kept',
  'referred',
  'polling',
  'empty',
  'permit',
  'signalled',
);

test('why says who should have ended the wait of a Java test that timed out', async (t) => {
  const { file } = await recordJava(t, 'WaitsTest', ['org.junit.runner.JUnitCore', 'WaitsTest']);
  const source = readFileSync(sourceOf('WaitsTest'), 'utf8');
  for (const [name, pattern, summary] of TIMEOUTS.filter(IS_RUN)) {
    await t.test(name, async () => {
      const { steps } = await assertExplains({ file, source, name, pattern, summary });
      if (name !== 'thrown') return;
      assert.equal((await frameAt(file, steps[0].point)).line, steps[0].line);
    });
  }
});
