// `tests`, `--test`, and what holds for the tests of any runner.
import assert from 'node:assert/strict';
import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { ROOT, reprise, run } from './support/command.mjs';
import { ask, askForLines, frameAt, lineIn } from './support/questions.mjs';
import { copyPackage, infoOf, recordProject, recordSource } from './support/record.mjs';
import { OWN_RUNNER, RUNNER_ARGV, runnerProject } from './support/runners.mjs';
import { scratch } from './support/scratch.mjs';

const HEAD = `const { test, describe } = require('node:test'); const assert = require('node:assert');`;

const withFiles = (files) => (folder) => {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
};

const record = (t, source, options) =>
  recordSource(t, source, { ...options, env: { ...OWN_RUNNER, ...options?.env } });

test('a test that loops and then waits starts at its top, and its profile has the wait', async (t) => {
  const source = `${HEAD} test('waits', () => {
    let sum = 0; // first
    for (let i = 0; i < 5000; i++) sum += i;
    return require('node:timers/promises').setTimeout(200, sum); });`;
  const { file } = await record(t, source);
  const { threads } = await ask('stack', file, '--test', 'waits', '--at', 'start');
  assert.equal(threads[0].frames[0].line, lineIn(source, 'first'));
  const { startTime, endTime } = await ask('profile', file, '--test', 'waits');
  assert.ok(endTime - startTime >= 190_000, `${endTime - startTime} µs`);
});

describe('--test', { concurrency: 2 }, () => {
  const source = `${HEAD}
    function add(a, b) {
      return a + b; // add
    }
    add(0, 0);
    describe('cart', () => {
      test('adds', () => {
        const one = add(1, 0); // first
        add(one, 1); }); // last
      test('adds up', () => assert.equal(add(2, 2), 5)); // fails
    });
    test('starts', () => add(3, 3));`;
  const files = { 'api/app.test.js': source, 'web/app.test.js': `${HEAD} test('starts', String);` };
  const cleanups = [];
  let file;
  before(async () => {
    const t = { after: (cleanup) => cleanups.push(cleanup) };
    const argv = ['node', '--test', ...Object.keys(files)];
    ({ file } = await recordProject(t, withFiles(files), argv, { env: OWN_RUNNER }));
  });
  after(() => cleanups.forEach((cleanup) => cleanup()));

  test('keeps each query to that test', async () => {
    const place = `app.test.js:${lineIn(source, 'add')}`;
    const hits = await askForLines('log', file, '--at', place, '--test', 'adds', '[a, b]');
    assert.deepEqual(
      hits.map(({ value }) => value.join()),
      ['1,0', '1,1'],
    );
    const calls = await askForLines('trace', file, '--match', 'add');
    assert.deepEqual(
      calls.map(({ test: name }) => name),
      [null, 'cart > adds', 'cart > adds', 'cart > adds up', 'starts'],
    );
    const own = await askForLines('trace', file, '--match', 'add', '--test', 'cart adds up');
    assert.deepEqual(
      own.map((call) => call.arguments),
      [['2', '2']],
    );
    const stack = await ask('stack', file, '--test', 'up');
    assert.deepEqual(
      [stack.test, stack.threads[0].frames[0].line],
      ['cart > adds up', lineIn(source, 'fails')],
    );
    assert.ok((await ask('profile', file, '--test', 'adds')).nodes.length > 0);
  });

  test("a test's points are its first and last statement", async () => {
    const [{ start, end, durationMs }] = await askForLines('tests', file, '--test', 'adds');
    assert.equal((await frameAt(file, start)).line, lineIn(source, 'first'));
    assert.equal((await frameAt(file, end)).line, lineIn(source, 'last'));
    assert.ok(durationMs > 0);
    const { threads } = await ask('stack', file, '--test', 'adds', '--at', 'start');
    assert.equal(threads[0].frames[0].line, lineIn(source, 'first'));
  });

  test('an unknown or ambiguous name lists the nearest, as it takes them', async () => {
    const unknown = await reprise(['tests', file, '--test', 'ads up']);
    assert.equal(unknown.status, 125);
    assert.match(unknown.stderr, /the nearest are:\n {2}api\/app.test.js:10 > cart > adds up\n/);
    const ambiguous = await reprise([
      'log',
      file,
      '--at',
      'app.test.js:3',
      '--test',
      'starts',
      'a',
    ]);
    const names = ambiguous.stderr.match(/(?<=^ {2}).*/gm);
    assert.deepEqual(names, ['api/app.test.js:12 > starts', 'web/app.test.js:1 > starts']);
    for (const name of [names[1], 'web/app.test.js > starts', 'web/app.test.js:1']) {
      const [found, ...others] = await askForLines('tests', file, '--test', name);
      assert.deepEqual([found.file.endsWith('web/app.test.js'), others], [true, []]);
    }
    const between = await reprise(['tests', file, '--test', 'api/app.test.js:8']);
    assert.match(between.stderr, /the nearest are:\n {2}api\/app.test.js:7 > cart > adds\n/);
  });

  test('takes the line at which a test failed, and means the namesake that failed', async (t) => {
    const looped = `${HEAD}
      for (const count of [1, 2, 3]) test('holds', () => {
        assert.notEqual(count, 2); // fails
      });`;
    const recorded = (await record(t, looped)).file;
    const name = `main.js:${lineIn(looped, 'fails')}`;
    const { threads } = await ask('stack', recorded, '--test', name, '--at', 'start');
    const tests = await askForLines('tests', recorded);
    assert.deepEqual(
      threads[0].point,
      (await ask('stack', recorded, '--at', tests[1].start)).threads[0].point,
    );
  });
});

describe('with any runner', { concurrency: 2 }, () => {
  test('the program cannot tell that its tests are watched', async (t) => {
    const source = `const hooks = require('node:async_hooks');
      const { it } = globalThis.it ? globalThis : require('node:test');
      hooks.createHook({ init() {} }).enable();
      Error.stackTraceLimit = 100;
      it('looks', function (...words) {
        const keys = [this, ...words].map((each) => each && Reflect.ownKeys(each).map(String));
        const seen = [new Error().stack, hooks.executionAsyncId(), process.moduleLoadList, keys];
        seen.push(Object.keys(require.cache), Object.getOwnPropertyNames(globalThis));
        require('node:fs').writeFileSync('seen', JSON.stringify(seen, null, 1));
      });`;
    const cwd = scratch(t);
    runnerProject(source)(cwd);
    for (const argv of [RUNNER_ARGV.mocha, ['node', 'main.js']]) {
      await run(argv, { cwd, env: OWN_RUNNER });
      const plain = readFileSync(join(cwd, 'seen'), 'utf8');
      const file = join(scratch(t), 'run.reprise');
      await reprise(['record', '-o', file, '--', ...argv], { cwd, env: OWN_RUNNER });
      assert.equal(readFileSync(join(cwd, 'seen'), 'utf8'), plain);
      assert.equal((await askForLines('tests', file)).length, 1);
    }
  });

  test("tests are still seen after the program's own debugger has come and gone", async (t) => {
    const source = `${HEAD}
      test('debugs', () => {
        const session = new (require('node:inspector').Session)();
        session.connect();
        session.post('Debugger.enable');
        setImmediate(() => session.disconnect());
      });
      test('waits', () => new Promise((resolve) => setTimeout(resolve, 5)));
      test('fails', () => assert.fail('late')); // fails`;
    const { file } = await record(t, source);
    const [failure] = (await infoOf(file)).failures;
    assert.deepEqual([failure.test, failure.line], ['fails', lineIn(source, 'fails')]);
    assert.equal((await reprise(['verify', file])).status, 0);
  });

  test('a name with any characters stays text', async (t) => {
    const name = 'é 🎉 "%0A"\n::error::forged ##[error]too \x1b[2J\0end';
    const source = `${HEAD} test(${JSON.stringify(name)}, () => assert.fail('a,b'));`;
    const cwd = scratch(t);
    const [file, summary] = [join(cwd, 'run.reprise'), join(cwd, 'summary')];
    writeFileSync(join(cwd, 'a,b.js'), source);
    const env = {
      ...OWN_RUNNER,
      GITHUB_ACTIONS: 'true',
      GITHUB_STEP_SUMMARY: summary,
      GITHUB_WORKSPACE: cwd,
    };
    const { stderr } = await reprise(['record', '-o', file, '--', 'node', 'a,b.js'], { cwd, env });
    assert.deepEqual(stderr.match(/^::.*?::/gm), ['::error file=a%2Cb.js,line=1,title=reprise::']);
    assert.doesNotMatch(stderr, /##\[/);
    assert.doesNotMatch(readFileSync(summary, 'utf8'), /^::/m);
    assert.equal((await askForLines('tests', file))[0].name, name.replace('\0', '␀'));
    const { stdout } = await reprise(['tests', file]);
    assert.deepEqual([stdout.split('\n').length, (stdout + stderr).includes('\x1b')], [3, false]);
  });

  test('any number may fail, and a late one gets its point when it is asked for', async (t) => {
    const source = `${HEAD}
      for (let i = 1; i <= 1200; i++) test('case ' + i, () => {
        throw new Error('no database'); // fails
      });`;
    const { file, stderr } = await record(t, source, { flags: ['--no-search'] });
    assert.match(stderr, /^reprise: and 1195 more$/m);
    const [frame] = (await ask('stack', file, '--test', 'case 1200')).threads[0].frames;
    assert.equal(frame.line, lineIn(source, 'fails'));
  });

  test('the tests of a process that a test starts are not the run’s own', async (t) => {
    const source = `${HEAD}
      if (process.argv[2]) test('is a fixture', () => assert.fail());
      else test('runs a fixture', () => {
        const { status } = require('node:child_process').spawnSync('node', [__filename, 'fixture']);
        assert.equal(status, 1);
      });`;
    const { file } = await record(t, source);
    assert.deepEqual(
      (await askForLines('tests', file)).map(({ name }) => name),
      ['runs a fixture'],
    );
    assert.deepEqual((await infoOf(file)).failures, []);
  });

  test('a process that exits in a test fails that test', async (t) => {
    const source = `${HEAD}
      test('passes', () => {});
      test('exits', () => process.exit(3)); // exits`;
    const { file } = await record(t, source);
    const [{ kind, test: name, line }] = (await infoOf(file)).failures;
    assert.deepEqual([kind, name, line], ['exit', 'exits', lineIn(source, 'exits')]);
    assert.equal((await askForLines('tests', file))[1].status, 'failed');
  });

  test('a test that is cut short is named, but not one of several', async (t) => {
    const argv = ['node', '--test', 'main.js'];
    const recordFile = (source) =>
      recordProject(t, withFiles({ 'main.js': source }), argv, { env: OWN_RUNNER });
    const killed = await recordFile(`${HEAD} test('dies', () => process.kill(process.pid, 9));`);
    const [{ kind, test: name }] = (await infoOf(killed.file)).failures;
    assert.deepEqual([kind, name], ['signal', 'dies']);
    const several = await recordFile(`${HEAD} describe('both', { concurrency: 2 }, () => {
        test('waits', () => new Promise((resolve) => setTimeout(resolve, 5000)));
        test('exits', () => new Promise(() => setTimeout(process.exit, 20, 3)));
      });`);
    const statuses = (await askForLines('tests', several.file)).map(({ status }) => status);
    assert.deepEqual(statuses, ['unfinished', 'unfinished']);
  });

  test('files that share a module of tests have their own, and none is flaky', async (t) => {
    const files = {
      'contract.js': `${HEAD} module.exports = (n) => test('is even', () => assert.ok(n % 2 < 1));`,
      'a.test.js': `require('./contract.js')(1);`,
      'b.test.js': `require('./contract.js')(2);`,
    };
    const argv = ['node', '--test', '--test-concurrency=1', 'a.test.js', 'b.test.js'];
    const { file } = await recordProject(t, withFiles(files), argv, { env: OWN_RUNNER });
    const statuses = (await askForLines('tests', file)).map(({ status }) => status);
    assert.deepEqual(statuses, ['failed', 'passed']);
  });

  test('a DOMException has its own words, and a cycle of causes is listed once', async (t) => {
    const source = `${HEAD}
      test('aborts', () => AbortSignal.abort().throwIfAborted());
      test('loops', () => {
        const inner = new Error('inner');
        throw (inner.cause = new Error('outer', { cause: inner }));
      });`;
    const [aborts, loops] = (await infoOf((await record(t, source)).file)).failures;
    assert.equal(aborts.message, 'AbortError: This operation was aborted');
    assert.deepEqual(
      loops.related.map(({ message }) => message),
      ['Error: inner'],
    );
  });

  test("a Worker's error that the program took is only a guess at why it exited", async (t) => {
    const source = `const { Worker } = require('node:worker_threads');
      new Worker('throw new Error("taken")', { eval: true }).on('error', () => process.exit(2));`;
    const { failures } = await infoOf((await record(t, source)).file);
    assert.deepEqual(
      failures.map(({ kind, guessed }) => [kind, guessed]),
      [
        ['exit', false],
        ['uncaught', true],
      ],
    );
  });

  test('--keep flaky keeps a command that passed when it was run again', async (t) => {
    const once = `const first = !require('node:fs').existsSync('tried');
      require('node:fs').writeFileSync('tried', '');`;
    const programs = {
      'Error: too early': `${once} if (first) throw new Error('too early');`,
      'settles: AssertionError': `${HEAD} ${once} test('settles', () => assert.ok(!first));`,
    };
    for (const [said, source] of Object.entries(programs)) {
      const argv = ['sh', '-c', 'node main.js || node main.js'];
      const options = { flags: ['--keep', 'flaky'], env: OWN_RUNNER };
      const recorded = await recordProject(t, withFiles({ 'main.js': source }), argv, options);
      assert.deepEqual([recorded.status, existsSync(recorded.file)], [0, true]);
      assert.ok(recorded.stderr.includes(`reprise: flaky:  ${said}`), recorded.stderr);
    }
  });

  test('a search that could not run is not stored', async (t) => {
    const node = join(scratch(t), 'node');
    cpSync(process.execPath, node);
    const source = `${HEAD} test('sums', () => assert.fail('wrong'));`;
    const { file } = await recordProject(t, withFiles({ 'main.js': source }), [node, 'main.js'], {
      flags: ['--no-search'],
      env: OWN_RUNNER,
    });
    writeFileSync(node, '');
    const env = { PATH: '/nowhere', HOME: scratch(t) };
    const without = await reprise(['info', file, '--json'], { env });
    assert.match(without.stderr, /cannot find where it failed/);
    const [known] = JSON.parse(without.stdout).failures;
    assert.deepEqual([known.test, known.point], ['sums', null]);
    const [found] = (await ask('info', file, '--runtime', process.execPath)).failures;
    assert.equal(
      (await ask('stack', file, '--runtime', process.execPath)).threads[0].point,
      found.point,
    );
  });

  test('a redacted copy has no part of a secret in a name or a message', async (t) => {
    const secret = 'Zq81xLm0Pd73vTk5Yc29wRb6';
    const source = `${HEAD} const part = process.env.API_TOKEN.slice(0, 14);
      test('signs in as ' + part, () => assert.fail(part + '…'));`;
    const { file } = await record(t, source, { env: { API_TOKEN: secret } });
    assert.equal((await reprise(['redact', file, '-o', `${file}.copy`])).status, 0);
    const [{ name }] = await askForLines('tests', `${file}.copy`);
    assert.match(name, /^signs in as .{14}$/);
    assert.ok(!readFileSync(`${file}.copy`).includes(secret.slice(0, 14)));
  });

  test('a name that a redacted copy cannot replay is left out, and the list masks it', async (t) => {
    const secret = 'Zq81xLm0Pd73vTk5Yc29wRb6';
    const source = `${HEAD} const token = process.env.API_TOKEN;
      test('has ' + token, () => {});
      if (token.endsWith('wRb6')) require('node:fs').statSync('.');
      test('signs in as ' + token.slice(0, 14), () => assert.fail());`;
    const { file } = await record(t, source, { env: { API_TOKEN: secret } });
    assert.ok(!(await reprise(['tests', file])).stdout.includes(secret));
    await reprise(['redact', file, '-o', `${file}.copy`]);
    assert.ok(!readFileSync(`${file}.copy`).includes(secret.slice(0, 14)));
    assert.equal((await askForLines('tests', `${file}.copy`))[1].name, '(its name is left out)');
    assert.equal((await infoOf(`${file}.copy`)).failures[0].point, null);
  });
});

describe('under an unknown runner', { concurrency: 2 }, () => {
  const source = `const assert = require('node:assert');
    it('expects', () => assert.throws(() => JSON.parse('{')));
    it('sums', () => assert.equal(2 + 2, 5, 'wrong total')); // fails
    it('logs', () => console.error(new Error('only logged')));`;

  test("with a runner of the user's own, it is not in a test that passed", async (t) => {
    const tests = `const assert = require('node:assert');
      exports.logs = async () => {
        try { JSON.parse('{'); } catch (error) { console.error(error); }
      };
      exports.sums = async () => { await null; assert.equal(2 + 2, 5); }; // fails
      exports.last = () => console.error(new Error('only logged'));`;
    const runner = `(async () => {
        for (const [name, body] of Object.entries(exports)) {
          try { await body(); console.log('ok', name); }
          catch (error) { console.log('not ok', name, error.message); process.exitCode = 1; }
        }
      })();`;
    const projects = [
      { 'tests.js': tests, 'main.js': `exports = require('./tests.js'); ${runner}` },
      { 'main.js': `${tests}\n${runner}` },
    ];
    for (const files of projects) {
      const { file } = await recordProject(t, withFiles(files), ['node', 'main.js']);
      const guesses = (await infoOf(file)).failures.filter(({ guessed }) => guessed);
      assert.deepEqual(
        guesses.map(({ line }) => line),
        [lineIn(tests, 'fails')],
      );
    }
  });

  test('an error that the runner printed is a guess, and says so', async (t) => {
    const fill = (folder) => {
      copyPackage('mocha', folder);
      cpSync(join(ROOT, 'node_modules/mocha'), join(folder, 'node_modules/other'), {
        recursive: true,
      });
      writeFileSync(join(folder, 'main.js'), source);
    };
    const argv = ['node', 'node_modules/other/bin/mocha.js', 'main.js'];
    const { file, status, stderr } = await recordProject(t, fill, argv, { flags: ['--search'] });
    assert.equal(status, 1);
    assert.match(stderr, /^reprise: failed: \(a guess\) AssertionError: wrong total/m);
    assert.deepEqual(
      (await infoOf(file)).failures.map(({ guessed, line }) => [guessed, line]),
      [
        [true, lineIn(source, 'fails')],
        [false, null],
      ],
    );
    assert.match((await reprise(['stack', file])).stderr, /is a guess/);
    assert.match((await reprise(['tests', file])).stderr, /no runner that reprise knows/);
  });
});
