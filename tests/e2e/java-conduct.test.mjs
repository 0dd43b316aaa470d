// A recorded Java program behaves as it does unrecorded, and its replay agrees.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { run } from './support/command.mjs';
import { javaCommand, linesOf, recordJava } from './support/java.mjs';
import { askForLines } from './support/questions.mjs';
import { assertReplays, withoutSummary } from './support/record.mjs';

describe('What a Java program can notice', { concurrency: 2 }, () => {
  test('references clear as the collector runs, and at the same moments in a replay', async (t) => {
    const options = ['-Xmx48m', '-XX:MaxDirectMemorySize=4m'];
    const recording = await recordJava(t, 'Garbage', [...options, 'Garbage']);
    assert.equal(withoutSummary(recording.stderr), '');
    assert.match(recording.stdout, /\nkept 7 .*\nunloaded true true\n.*\ndone\n$/s);
    const numberAfter = (word) => Number(new RegExp(`${word} (\\d+)`).exec(recording.stdout)[1]);
    assert.ok(numberAfter('turns') < 48_000, 'the heap would have been full');
    assert.ok(numberAfter('cleaned') > 0 && numberAfter('finalized') > 0, recording.stdout);
    await assertReplays(recording);

    // The method is interpreted now, and a call in the expression allocates.
    const at = `Garbage.java:${linesOf('Garbage')('cleared')}`;
    const expression = '"x".repeat(turns).length()';
    const [{ value }] = await askForLines('log', recording.file, '--at', at, expression);
    assert.equal(value, numberAfter('turns'));
  });

  test('a class is verified as it was given, by the old verifier and by the new', async (t) => {
    const plain = await run(javaCommand('Unverifiable'));
    assert.match(plain.stdout, /^4666\n.*integer on stack\n.*too large\n4666\nBad type/);
    const recording = await recordJava(t, 'Unverifiable');
    assert.equal(recording.stdout, plain.stdout);
    assert.match(recording.stderr, /Cat\n.*Dog\n/);
    await assertReplays(recording);
  });

  test('reflection and JMX show the JVM, and nothing of the agent', async (t) => {
    const recording = await recordJava(t, 'Managed');
    const { stdout } = recording;
    assert.doesNotMatch(stdout, /alfaOfManaged.*mikeOfManaged.*zuluOfManaged/);
    assert.match(stdout, /^arguments \[\]$/m);
    const usual =
      'Common-Cleaner, Finalizer, Notification Thread, Reference Handler, Signal Dispatcher';
    assert.equal(/^threads .*/m.exec(stdout)[0], `threads [${usual}, main] 1 6`);
    assert.match(stdout, /^java.io.IOException: .*\nheard System.gc\(\) .*Tenured.*\nover 1$/m);
    await assertReplays(recording);
  });
});
