// A Java thread loses its turn wherever that can matter, and the program sees nothing of how.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { linesOf, recordJava } from './support/java.mjs';
import { assertReplays } from './support/record.mjs';

describe('turns in Java', { concurrency: 2 }, () => {
  test('no work starves a thread, traces have true lines, and a loader may be strict', async (t) => {
    const recording = await recordJava(t, 'Turns', undefined, { flags: ['--no-search'] });
    const at = (method, mark) => `Turns.${method}(Turns.java:${linesOf('Turns')(mark)})`;
    assert.deepEqual(recording.stdout.replaceAll('app//', '').trim().split('\n'), [
      at('spin', 'spins'),
      `[${at('spin', 'spins')}] native false, locks in frame 0`,
      at('even', 'calls'),
      at('count', 'counts'),
      'Endless.hasNext',
      'java.util.regex.Pattern$',
      'RangeLongSpliterator',
      'BigInteger.oddModPow',
    ]);
    await assertReplays(recording);
  });

  test("--chaos shows races in the program's code and in the JDK's, and they replay", async (t) => {
    const wanted = ['ArrayList', 'StringBuilder', 'field', 'get, then put'];
    const seen = new Set();
    for (let seed = 1; seed <= 10 && seen.size < wanted.length; seed++) {
      const flags = [`--chaos=${seed}`, '--no-search'];
      const recording = await recordJava(t, 'Races', undefined, { flags });
      for (const race of recording.stdout.split('\n').slice(0, -1)) seen.add(race);
      await assertReplays(recording);
    }
    assert.deepEqual([...seen].sort(), wanted);
  });
});
