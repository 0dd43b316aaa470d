// Java programs replay exactly, answer questions, and are debugged backwards over JDWP.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { REPRISE, reprise, run, start } from './support/command.mjs';
import { ask, askForLines, lineIn } from './support/questions.mjs';
import { assertReplays, infoOf, recordProject } from './support/record.mjs';

const sourceOf = (name) => join(import.meta.dirname, 'java', `${name}.java`);
const CLASS_PATH = ['-cp', '.:/usr/share/java/junit4.jar:/usr/share/java/hamcrest.jar'];
const tillLine = (mark) => lineIn(readFileSync(sourceOf('TillTest'), 'utf8'), mark);

function recordJava(t, name, args = [name], options = {}) {
  const fill = (folder) =>
    execFileSync('javac', ['-g', ...CLASS_PATH, '-d', folder, sourceOf(name)]);
  return recordProject(t, fill, ['java', ...CLASS_PATH, ...args], options);
}

describe('Java', { concurrency: 2 }, () => {
  for (const flags of [[], ['--chaos']]) {
    test(`threads replay in their recorded order ${flags}`, async (t) => {
      const recording = await recordJava(t, 'Threads', undefined, { flags });
      assert.match(recording.stdout, /woken .* true\n/s);
      await assertReplays(recording);
    });
  }

  test('a Node below a JVM is in the same file, and each replays', async (t) => {
    const recording = await recordJava(t, 'Parent', ['Parent', 'node', '-p', 'Math.random()']);
    assert.match(recording.stdout, /^java heard 0\.\d+/);
    await assertReplays(recording);
    const { processes } = await infoOf(recording.file);
    assert.deepEqual(
      processes.map(({ runtime, parent }) => [runtime.split(' ')[0], parent]),
      [
        ['java', null],
        ['node', 1],
      ],
    );
  });

  test('another agent is named while recording, and the program runs on', async (t) => {
    const agent =
      '-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,quiet=y,address=127.0.0.1:0';
    const { stdout, stderr } = await recordJava(t, 'Parent', [agent, 'Parent', 'echo', 'hello']);
    assert.equal(stdout, 'java heard hello\n');
    assert.match(stderr, /stops early: it was started with -agentlib:/);
  });

  test('stack shows a deadlock', async (t) => {
    const { threads } = await ask('stack', (await recordJava(t, 'Deadlock')).file);
    const left = threads.find(({ name }) => name === 'left');
    assert.deepEqual(
      [
        left.holds,
        left.awaits.lock,
        left.awaits.holder,
        left.deadlocked,
        left.frames[0].locals.first,
      ],
      [['"fork"'], '"knife"', 'right', true, '"fork"'],
    );
  });

  test('a failed JUnit test', async (t) => {
    const { file } = await recordJava(t, 'TillTest', ['org.junit.runner.JUnitCore', 'TillTest']);
    const [failure] = (await infoOf(file)).failures;
    const stackAt = async (at) => (await ask('stack', file, '--at', at)).threads[0].frames;

    await t.test('is found, with its throw', async () => {
      assert.deepEqual(
        [failure.test, failure.message],
        ['TillTest.addsUp', 'java.lang.AssertionError: expected:<70> but was:<60>'],
      );
      const own = (await stackAt('failure')).find(({ url }) => url === 'TillTest.java');
      assert.equal(own.line, tillLine('check'));
    });

    await t.test('has a trace whose points open, and a heap', async () => {
      const calls = await askForLines('trace', file, '--match', 'TillTest.add');
      assert.deepEqual(
        calls.map((call) => `${call.arguments} ${call.result}`),
        ['10 10', '20 30', '30 60'],
      );
      assert.equal((await stackAt(calls[1].point))[0].locals.cents, '20');
      const { classes } = await ask('heap', file);
      assert.equal(classes.find(({ name }) => name === 'TillTest').count, 1);
    });

    await t.test('takes a print statement', async () => {
      const log = (...args) =>
        askForLines('log', file, '--at', `src/TillTest.java:${tillLine('return')}`, ...args);
      const hits = await log('--if', 'cents >= 20', 'cents, this.total');
      assert.deepEqual(
        hits.map(({ value }) => value),
        [
          [20, 30],
          [30, 60],
        ],
      );
      assert.equal((await stackAt(hits[1].point))[0].locals.cents, '30');
      assert.equal((await log('total, nope'))[0].error, 'there is no nope here');
    });

    await t.test('says which questions are for Node alone', async () => {
      for (const args of [['profile'], ['pack']]) {
        const { status, stderr } = await reprise([args[0], file, ...args.slice(1)]);
        assert.deepEqual([status, /JVM/.test(stderr)], [125, true], stderr);
      }
    });

    await t.test('is debugged through JDI, after a client that talks nonsense', async (t) => {
      const server = start(t, [REPRISE, 'debug', file, '--jdwp-port', '0', '--at', 'start']);
      const [, port] = await server.expect('stderr', /JDWP listening on 127.0.0.1:(\d+)/);
      const stranger = connect(Number(port), '127.0.0.1').resume();
      stranger.write(`JDWP-Handshake${'\0'.repeat(11)}`);
      await once(stranger, 'close');

      const client = await run(['java', sourceOf('Client'), port, `${tillLine('check')}`]);
      const at = (move, mark, total) => `${move} ${tillLine(mark)} ${total}`;
      assert.deepEqual(
        client.stdout.trim().split('\n'),
        [
          at('breakpoint', 'check', 60),
          'call 1060',
          at('reverse', 'add', 30),
          at('reverse', 'add', 10),
          at('out', 'call', 30),
          at('backInto', 'return', 30),
          at('drop', 'call', 10),
          at('into', 'add', 10),
          at('over', 'return', 30),
          at('back', 'add', 10),
          at('backOut', 'call', 10),
        ],
        client.stderr,
      );
    });
  });
});
