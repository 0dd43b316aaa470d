// A JVM that hangs, crashes or overflows its stack opens where that happened, and replays.
import assert from 'node:assert/strict';
import { basename, join } from 'node:path';
import { describe, test } from 'node:test';
import { reprise, start } from './support/command.mjs';
import { connectEditor } from './support/editor.mjs';
import { compile, linesOf, recordJava } from './support/java.mjs';
import { ask, askForLines } from './support/questions.mjs';
import { assertReplays } from './support/record.mjs';
import { scratch } from './support/scratch.mjs';
import { serve } from './support/server.mjs';

const [stuckLine, deepLine, slowLine] = ['Stuck', 'Deep', 'SlowTest'].map(linesOf);
const UNTIL_TIME_LIMIT = {
  flags: ['--timeout', '3s'],
  until: ({ stdout }) => stdout.includes('ready'),
};

const failuresOf = async (file) =>
  JSON.parse((await reprise(['info', file, '--json'])).stdout).failures;
const placeOf = ({ file, line, guessed }) => [basename(file), line, guessed];
const at = (mark) => ['Stuck.java', stuckLine(mark), false];
const ownLine = ({ frames }) => frames.find(({ url }) => url.endsWith('/Stuck.java')).line;

describe('endings in Java', { concurrency: 3 }, () => {
  test('a program that does not end well', { concurrency: 3 }, async (t) => {
    const cwd = scratch(t);
    const java = compile(cwd, 'Stuck');
    let runs = 0;

    async function record(args, { flags = [], until = () => true } = {}) {
      const file = join(cwd, `${++runs}.reprise`);
      const argv = ['record', '--force', ...flags, '-o', file, '--', ...java, ...args];
      let result;
      for (let left = 3; left && !(result && until(result)); left--) {
        result = await reprise(argv, { cwd });
      }
      return { ...result, file, failure: (await failuresOf(file))[0] };
    }

    const cases = {
      async 'shows each thread in the call that blocks'(t) {
        const { file, failure } = await record(['Stuck', 'waits'], UNTIL_TIME_LIMIT);
        assert.deepEqual(placeOf(failure), at('future'));
        assert.match(failure.message, /"main" was in \S+CompletableFuture\.join, parked/);
        const { threads, deadlocks } = await ask('stack', file);
        const expected = {
          main: ['future', 'parked', 'blocker', []],
          listener: ['socket', 'waiting', 'call', []],
          waiter: ['wait', 'waiting', 'notification', []],
          joiner: ['join', 'waiting', 'thread', ['waiter']],
          second: ['sleep', 'sleeping', undefined, undefined],
          writer: ['write', 'parked', 'lock', ['first', 'second']],
        };
        const named = (wanted) => threads.find(({ name }) => name === wanted);
        for (const [name, [mark, ...rest]] of Object.entries(expected)) {
          const { state, awaits } = named(name);
          assert.deepEqual(
            [ownLine(named(name)), state, awaits?.kind, awaits?.holders],
            [stuckLine(mark), ...rest],
          );
        }
        assert.match(named('second').holds[0], /ReentrantReadWriteLock.*, for reading$/);
        assert.deepEqual([named('waiter').awaits.lock, deadlocks], ['"bell"', []]);

        const editor = await connectEditor(await serve(t, file));
        assert.equal((await editor.begin()).frame.line, stuckLine('future'));
        assert.equal(await editor.value('never.isDone()'), 'false');
        assert.deepEqual(
          await editor.trail('stepBack', 'stepBack', 'next', 'continue'),
          ['future', 'ready', 'future', 'future'].map(stuckLine),
        );
      },

      async 'names a deadlock of a monitor and a lock'() {
        const { file, failure } = await record(['Stuck', 'deadlock'], UNTIL_TIME_LIMIT);
        const text = [
          'Found one Java-level deadlock:',
          '"main":',
          '  waiting to lock monitor "gate",',
          '  which is held by "cashier"',
          '"cashier":',
          '  waiting for ownable synchronizer java.util.concurrent.locks.ReentrantLock$NonfairSync,',
          '  which is held by "main"',
        ].join('\n');
        assert.deepEqual(placeOf(failure), at('gate'));
        assert.ok(failure.message.endsWith(`, in a deadlock\n${text}`), failure.message);
        assert.ok((await reprise(['stack', file])).stdout.endsWith(`\n${text}\n`));
        const { threads, deadlocks } = await ask('stack', file);
        assert.deepEqual(deadlocks, [{ threads: ['main', 'cashier'], text }]);
        assert.match(threads[0].holds[0], /ReentrantLock/);
      },

      async 'opens in the thread that was looping at Ctrl-C'(t) {
        const { file, failure } = await record(['Stuck', 'interrupted']);
        assert.deepEqual(placeOf(failure), at('spin'));
        assert.match(failure.message, /^killed by SIGINT\n"pool-1-thread-1" was in Stuck\.spin/);
        assert.equal((await ask('stack', file)).threads[0].name, 'pool-1-thread-1');

        const server = await serve(t, file);
        const editor = await connectEditor(server);
        assert.equal((await editor.begin()).frame.name, 'Stuck.spin');
        const jdb = start(t, ['jdb', '-attach', `127.0.0.1:${server.jdwpPort}`]);
        await jdb.expect('stdout', /\[1\]/);
        jdb.child.stdin.write('cont\n');
        await jdb.expect(
          'stdout',
          new RegExp(`thread=pool-1-thread-1.*line=${stuckLine('spin')} `),
        );
      },

      async "finds a loop in the JDK's own code"() {
        const { failure } = await record(['Stuck', 'backtrack'], UNTIL_TIME_LIMIT);
        assert.deepEqual(placeOf(failure), at('regex'));
        assert.match(failure.message, /^still computing when/);
      },

      async 'says that one of several idle threads is a guess'() {
        const { failure } = await record(['Stuck', 'idle'], UNTIL_TIME_LIMIT);
        assert.deepEqual(placeOf(failure), ['Stuck.java', stuckLine('sleep'), true]);
      },

      async 'says that the heap was full'() {
        for (const option of ['-XX:-ExitOnOutOfMemoryError', '-XX:+ExitOnOutOfMemoryError']) {
          const { failure } = await record(['-Xmx32m', option, 'Stuck', 'fill']);
          assert.match(failure.message, /^the heap was full/);
          assert.deepEqual(placeOf(failure), at('fill'));
        }
      },

      async 'names the library of a crash'() {
        const quietly = '-XX:-CreateCoredumpOnCrash';
        const { failure } = await record([quietly, 'Stuck', 'fault']);
        assert.match(failure.message, /^crashed with SIGSEGV in .*\(libjvm\.so\)$/);
        assert.deepEqual(placeOf(failure), at('fault'));
      },

      async 'takes no status of its own for a signal'() {
        const { failure } = await record(['Stuck', 'exit']);
        assert.equal(failure.message, 'exited with status 130');
      },
    };
    await Promise.all(Object.entries(cases).map(([name, check]) => t.test(name, check)));
  });

  test('a test that overflows is followed by one that hangs', async (t) => {
    const args = ['org.junit.runner.JUnitCore', 'SlowTest'];
    const { file } = await recordJava(t, 'SlowTest', args, UNTIL_TIME_LIMIT);
    assert.deepEqual(
      (await failuresOf(file)).map((failure) => [failure.test, ...placeOf(failure)]),
      [
        ['SlowTest.waits', 'SlowTest.java', slowLine('await'), false],
        ['SlowTest.overflows', 'SlowTest.java', slowLine('recurse'), false],
      ],
    );
  });

  test('stack overflows replay, and can be debugged', async (t) => {
    const recording = await recordJava(t, 'Deep', ['-Xss300k', 'Deep']);
    const { file, folder, stdout, stderr } = recording;
    assert.doesNotMatch(stderr, /may not replay|RepriseTicks/);
    // A replay repeats what the program printed, and not HotSpot's own warnings.
    await assertReplays({ ...recording, stderr: stderr.replace(/^.* VM warning: .*\n/gm, '') });
    const log = (mark, ...args) =>
      askForLines('log', file, '--at', `Deep.java:${deepLine(mark)}`, ...args);
    const depths = [...stdout.matchAll(/^(?!catching)\w+ (\d+)/gm)].map(([, n]) => Number(n));
    assert.equal(depths.length, 14);
    assert.deepEqual(
      (await log('caught', 'depth')).map(({ value }) => value),
      depths,
    );

    const editor = await connectEditor(await serve(t, file));
    assert.equal((await editor.begin()).frame.name, 'Deep.descend');
    const source = { path: join(folder, 'src/test/java/Deep.java') };
    await editor.breakAt(source, { line: deepLine('run'), condition: 'name.equals("self")' });
    await editor.move('reverseContinue');
    await editor.breakAt(source);
    assert.deepEqual(await editor.trail('next', 'next'), ['catch', 'caught'].map(deepLine));
    assert.equal(await editor.value('depth'), `${depths[8]}`);
    assert.deepEqual(await editor.trail('stepBack', 'stepBack'), ['catch', 'run'].map(deepLine));
  });
});
