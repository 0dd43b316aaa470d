// The tests and failures of Java's frameworks, in Debian's versions. tests/matrix has the others.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { reprise, run } from './support/command.mjs';
import { assertSuites, leadAt } from './support/java-frameworks.mjs';
import { connectEditor } from './support/editor.mjs';
import {
  JUNIT,
  compile,
  jars,
  linesOf,
  recordJUnit,
  recordJava,
  unpackJUnit,
} from './support/java.mjs';
import { ask, askForLines } from './support/questions.mjs';
import { assertReplays, infoOf } from './support/record.mjs';
import { scratch } from './support/scratch.mjs';
import { serve } from './support/server.mjs';

const PLATFORM = jars(
  ...['api', 'engine', 'params'].map((part) => `junit-jupiter-${part}`),
  ...['commons', 'console', 'engine', 'launcher', 'reporting'].map(
    (part) => `junit-platform-${part}`,
  ),
  ...['', '-reporting-events', '-reporting-schema'].map((part) => `opentest4j${part}`),
  ...['apiguardian-api', 'picocli'],
);

const record = (t, name, args, options) => recordJava(t, `frameworks/${name}`, args, options);
const line = (name, mark) => linesOf(`frameworks/${name}`)(mark);
const edgesOf = (file, tests, suffix) => {
  const { start, end } = tests.find(({ name }) => name.endsWith(suffix));
  return Promise.all([start, end].map((point) => leadAt(file, point)));
};
const pointOf = (failures, name) => failures.find(({ test }) => test.endsWith(name)).point;

describe("Java's tests", { concurrency: 2 }, () => {
  test('JUnit 4', async (t) => {
    const args = ['org.junit.runner.JUnitCore', 'frameworks.FourTest'];
    const recording = await record(t, 'FourTest', args);
    const { tests, failures } = await assertSuites(recording, 'FourTest');
    assert.equal(
      tests.find(({ name }) => name.endsWith('.inherited')).line,
      line('FourTest', 'inherited'),
    );
    for (const name of ['compares', 'waits'])
      assert.deepEqual(await leadAt(recording.file, pointOf(failures, name)), [
        `frameworks.FourTest$Plain.${name}`,
        line('FourTest', name),
      ]);
    assert.equal(
      failures.find(({ test }) => test.endsWith('compares')).message,
      'org.junit.ComparisonFailure: expected:<tea> but was:<coffee>',
    );
    await assertReplays(recording);
  });

  test('a test starts and ends in its own method', async (t) => {
    const { file } = await recordJUnit('frameworks/EdgesTest');
    const at = (method, mark) => [`frameworks.EdgesTest.${method}`, line('EdgesTest', mark)];
    const tests = await askForLines('tests', file);
    assert.deepEqual(await edgesOf(file, tests, 'sums'), [at('sums', 'first'), at('sums', 'last')]);
    assert.deepEqual(await edgesOf(file, tests, 'hurries'), [
      at('hurries', 'hurries'),
      at('hurries', 'hurried'),
    ]);

    const lead = async (...args) => {
      const { threads, test } = await ask('stack', file, ...args);
      const [{ line, locals }] = threads[0].frames;
      return [test, line, locals.sum];
    };
    const [first, last] = [at('sums', 'first'), at('sums', 'last')];
    assert.deepEqual(await lead('--test', 'sums'), [...last, '6']);
    assert.deepEqual(await lead('--test', 'sums', '--at', 'start'), [...first, undefined]);
    const editor = await connectEditor(await serve(t, file, ['--test', 'sums']));
    assert.equal((await editor.begin()).frame.line, first[1]);

    const { start } = tests[0];
    const unknown = await reprise(['stack', file, '--at', start.replace(/\d+$/, '99')]);
    assert.match(unknown.stderr, /has no point/);

    // Earlier releases printed the runner's event.
    const [runners] = await leadAt(file, start.replace(/\d+$/, '0.0'));
    assert.match(runners, /fireTestStarted$/);
  });

  test('a step back from a failed assertion comes before the calls of its line', async (t) => {
    const editor = await connectEditor(
      await serve(t, (await recordJUnit('frameworks/EdgesTest')).file),
    );
    await editor.begin();
    assert.deepEqual(
      await editor.trail('stepBack', 'stepIn'),
      ['fails', 'twice'].map((mark) => line('EdgesTest', mark)),
    );
  });

  test('every command names a source file alike, and takes that name', async () => {
    const { file } = await recordJUnit('frameworks/EdgesTest');
    const path = 'src/test/java/frameworks/EdgesTest.java';
    const place = `${path}:${line('EdgesTest', 'first')}`;
    for (const [command, ...options] of [
      ['tests'],
      ['stack', '--test', place, '--at', 'start'],
      ['log', '--at', place, 'count'],
      ['trace', '--in', path],
      ['trace', '--in', 'frameworks/*'],
    ]) {
      const { stdout } = await reprise([command, file, ...options]);
      assert.ok(stdout.split(/[\s()]/).includes(place), `${command}: ${stdout}`);
    }
  });

  test('a test that passes after a namesake has failed is no retry', async (t) => {
    const args = ['org.junit.runner.JUnitCore', 'frameworks.AlikeTest'];
    const { file } = await record(t, 'AlikeTest', args, { flags: ['--no-search'] });
    const statuses = (await askForLines('tests', file)).map(({ status }) => status);
    assert.deepEqual(statuses, ['failed', 'passed']);
  });

  test('JUnit 5, in parallel', async (t) => {
    const args = [
      '-Djunit.jupiter.execution.parallel.enabled=true',
      '-Djunit.jupiter.execution.parallel.mode.default=concurrent',
      ...['org.junit.platform.console.ConsoleLauncher', '-c', 'frameworks.FiveTest'],
    ];
    const recording = await record(t, 'FiveTest', args, { libraries: PLATFORM });
    const { tests, failures } = await assertSuites(recording, 'FiveTest');
    for (const number of ['2', '3']) {
      const { start, name } = tests.find(({ name }) => name.endsWith(`n=${number}`));
      const { threads, test } = await ask('stack', recording.file, '--at', start);
      assert.deepEqual([test, threads[0].frames[0].locals.number], [name, number]);
    }
    assert.deepEqual(
      (await edgesOf(recording.file, tests, 'coffee')).map(([, line]) => line),
      [line('FiveTest', 'dynamic'), line('FiveTest', 'dynamic')],
    );
    const [cause] = failures.find(({ test }) => test.endsWith('wraps')).related;
    assert.deepEqual(await leadAt(recording.file, cause.point), [
      'frameworks.FiveTest.share',
      line('FiveTest', 'cause'),
    ]);
  });

  test('TestNG', async (t) => {
    const args = ['org.testng.TestNG', '-testclass', 'frameworks.NgTest'];
    const libraries = jars('testng', 'jcommander');
    await assertSuites(await record(t, 'NgTest', args, { libraries }), 'NgTest');
  });

  test('a rerun is flaky, each hit has its test, and the program cannot tell', async (t) => {
    const recordWith = (notifier) =>
      record(t, 'FlakyTest', ['frameworks.FlakyTest'], {
        libraries: unpackJUnit(scratch(t), notifier),
      });
    const { file, stdout } = await recordWith('RunNotifier');
    const name = (method) => `frameworks.FlakyTest.${method}`;
    const tests = await askForLines('tests', file);
    assert.deepEqual(tests.map(({ name, status, attempts }) => [name, status, attempts]).sort(), [
      [name('first'), 'passed', 1],
      [name('first'), 'passed', 1],
      [name('settles'), 'flaky', 2],
    ]);
    const at = `FlakyTest.java:${line('FlakyTest', 'count')}`;
    const hits = await askForLines('log', file, '--at', at, 'tries');
    const eachRun = [name('first'), name('settles')];
    assert.deepEqual(
      hits.map(({ test }) => test),
      [null, ...eachRun, ...eachRun, null],
    );

    const unfit = await recordWith('RunNotifies');
    assert.deepEqual([unfit.status, unfit.stdout], [0, stdout]);
    assert.equal((await reprise(['tests', unfit.file, '--json'])).stdout, '');
    const cwd = scratch(t);
    const java = compile(cwd, 'frameworks/FlakyTest', JUNIT);
    const plain = await run([...java, 'frameworks.FlakyTest'], { cwd });
    const withoutHash = (text) => text.replace(/\d+\n$/, '');
    assert.equal(withoutHash(stdout), withoutHash(plain.stdout));
  });

  test('an unknown runner fails at the error that it printed, or else at its exit', async (t) => {
    const found = async (...args) => {
      const { file } = await record(t, 'HomeMade', ['frameworks.HomeMade', ...args]);
      const { failures } = await infoOf(file);
      assert.equal(failures.length, 1);
      const [{ message, guessed, point }] = failures;
      return [message, guessed, await leadAt(file, point)];
    };
    assert.deepEqual(await found(), [
      'java.lang.AssertionError: two is not three',
      true,
      ['frameworks.HomeMade.adds', line('HomeMade', 'wrong')],
    ]);
    assert.deepEqual(await found('quietly'), [
      'exited with status 3',
      false,
      ['frameworks.HomeMade.main', line('HomeMade', 'exit')],
    ]);
  });
});
