// Java programs replay exactly, and answer questions.
import assert from 'node:assert/strict';
import { cpSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { connect } from './support/cdp.mjs';
import { REPRISE, reprise, run, start } from './support/command.mjs';
import { JDK, compile, javaCommand, linesOf, recordJUnit, recordJava } from './support/java.mjs';
import { ask, askForLines } from './support/questions.mjs';
import { assertReplays, infoOf, recordProject, withoutSummary } from './support/record.mjs';
import { scratch } from './support/scratch.mjs';
import { serve } from './support/server.mjs';

const tillLine = linesOf('TillTest');

function startRecording(t, name, options = []) {
  const cwd = scratch(t);
  const file = join(cwd, 'run.reprise');
  const argv = [REPRISE, 'record', '-o', file, '--', ...compile(cwd, name), ...options, name];
  const command = start(t, argv, { cwd });
  return { command, finish: async () => ({ ...(await command.finish()), file }) };
}

async function recordWithDebugger(t, deed) {
  const { command, finish } = startRecording(t, 'Ticker', [
    '-agentlib:jdwp=transport=dt_socket,server=y,suspend=y,address=127.0.0.1:0',
  ]);
  const [, port] = await command.expect('stdout', /^Listening for .* at address: (\d+)\n/);
  assert.equal((await run([...javaCommand('Live'), port, deed])).stderr, '');
  return finish();
}

describe('Java', { concurrency: 2 }, () => {
  for (const flags of [[], ['--chaos']]) {
    test(`threads replay in their recorded order ${flags}`, async (t) => {
      const recording = await recordJava(t, 'Threads', undefined, { flags });
      assert.match(recording.stdout, /woken .* true\n/s);
      await assertReplays(recording);
    });
  }

  test("a blocked thread's line stays the same when a debugger has it interpreted", async (t) => {
    const { file } = await recordJava(t, 'Blocked');
    const at = `Blocked.java:${linesOf('Blocked')('passed')}`;
    assert.equal((await askForLines('log', file, '--at', at, 'passed')).length, 620);
  });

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

  test('a breakpoint whose pattern only V8 has accepted stands nowhere in a JVM', async (t) => {
    const { file } = await recordJava(t, 'Parent', ['Parent', 'node', '-p', 'Math.random()']);
    const client = await connect(
      t,
      (await serve(t, file, ['--process', '2', '--at', 'start'])).url,
    );
    await client.begin();
    await client.send('Debugger.setBreakpointByUrl', { urlRegex: '(', lineNumber: 0 });
    const event = Number((await client.send('TimeTravel.getPoint')).point.split('.')[2]);
    await client.move('TimeTravel.goToEvent', { process: 1, event });
    assert.deepEqual((await client.move('Debugger.resume')).hitBreakpoints, []);
  });

  test('virtual threads replay, and show their variables', { skip: JDK < 21 }, async (t) => {
    const recording = await recordJava(t, 'Virtual');
    await assertReplays(recording);
    const at = `Virtual.java:${linesOf('Virtual')('work')}`;
    const hits = await askForLines('log', recording.file, '--at', at, 'id');
    assert.equal(hits.map(({ value }) => `${value} `).join(''), recording.stdout.trimEnd() + ' ');
    const { threads } = await ask('stack', recording.file, '--at', hits[7].point);
    const worker = threads.find(({ frames }) => frames[0]?.function === 'Virtual.work');
    assert.equal(worker.frames[0].locals.id, `${hits[7].value}`);
    const calls = await askForLines('trace', recording.file, '--match', 'Virtual.work');
    assert.deepEqual(
      calls.filter((call) => call.threw).map((call) => call.arguments[0]),
      ['5'],
    );
  });

  test('signal handlers and shutdown hooks replay, and the sender is named', async (t) => {
    const { command, finish } = startRecording(t, 'Signals');
    process.kill(Number((await command.expect('stdout', /pid (\d+)\n/))[1]), 'SIGTERM');
    const recording = await finish();
    assert.match(recording.stdout, /\nbye \d+\n$/);
    await assertReplays(recording);
    const [{ ending }] = (await infoOf(recording.file)).processes;
    assert.match(ending.text, new RegExp(`^killed by SIGTERM from pid ${process.pid} `));
  });

  test('a live debugger leaves the run exact, and is named when it ends it', async (t) => {
    const recording = await recordWithDebugger(t, 'exit');
    assert.deepEqual([recording.status, recording.stdout.split('\n').length], [7, 4]);
    await assertReplays(recording);
    const [{ ending }] = (await infoOf(recording.file)).processes;
    assert.match(ending.text, /^ended by VirtualMachine\.Exit from 127\.0\.0\.1:\d+$/);
    const [exit] = await askForLines('traffic', recording.file, '--method', '*.Exit');
    assert.deepEqual([exit.from, exit.message.exitCode], ['client', 7]);
  });

  test('a live debugger that calls a method is named while recording', async (t) => {
    const { stderr, status } = await recordWithDebugger(t, 'call');
    assert.match(stderr, /stops early: the debugger at \S+ changed it with \w+\.InvokeMethod/);
    assert.equal(status, 7);
  });

  test("the debugger's old option is followed too", async (t) => {
    const option = '-Xrunjdwp:transport=dt_socket,server=y,suspend=n,address=127.0.0.1:0';
    const recording = await recordJava(t, 'Busy', [option, 'Busy', 'lazily']);
    assert.match(recording.stdout, /^Listening .*\n1\n$/);
    await assertReplays(recording);
  });

  test('an option that cannot be followed is named, and the program runs on', async (t) => {
    const args = ['-XX:StartFlightRecording', '-Xlog:jfr+startup=off', 'Parent', 'echo', 'hello'];
    const { stdout, stderr } = await recordJava(t, 'Parent', args);
    assert.equal(stdout, 'java heard hello\n');
    assert.match(stderr, /stops early: it was started with -XX:StartFlightRecording/);
  });

  test('profile finds the work, trace has the recorded times, and info the properties', async (t) => {
    const { file } = await recordJava(t, 'Busy', ['-Dshop.name=café', 'Busy'], {
      env: { LC_ALL: 'C.UTF-8' },
    });
    const { nodes } = await ask('profile', file);
    const hitsOf = (name) =>
      nodes.reduce((sum, node) => sum + (node.callFrame.functionName === name) * node.hitCount, 0);
    const [busiest] = [...new Set(nodes.map((node) => node.callFrame.functionName))]
      .filter((name) => !name.startsWith('('))
      .sort((a, b) => hitsOf(b) - hitsOf(a));
    assert.equal(busiest, 'Busy.fib');
    assert.ok(hitsOf('(idle)') > 500, 'a sleep of 300 ms has a sample for each half of a ms');
    assert.equal((await infoOf(file)).processes[0].properties['shop.name'], 'café');

    const lazy = await recordJava(t, 'Busy', ['Busy', 'lazily']);
    const [nap] = await askForLines('trace', lazy.file, '--match', 'nap');
    assert.ok(nap.durationMs > 290, `${nap.durationMs}`);
  });

  test("with --build-tools Maven replays too, and the failure is its fork's", async (t) => {
    const debian = '/usr/share/maven-repo';
    const repository = join(scratch(t), 'repository');
    cpSync(debian, repository, { recursive: true, dereference: true });
    const plugin = 'org.apache.maven.plugins:maven-surefire-plugin';
    const [version] = readdirSync(join(debian, plugin.replace(/[.:]/g, '/')));
    const fill = (folder) => {
      compile(folder, 'TillTest');
      cpSync(join(import.meta.dirname, 'java/pom.xml'), join(folder, 'pom.xml'));
    };
    const argv = [
      'mvn',
      '-o',
      '-B',
      `-Dmaven.repo.local=${repository}`,
      `${plugin}:${version}:test`,
    ];
    const recording = await recordProject(t, fill, argv, { flags: ['--build-tools'] });
    assert.match(recording.stdout, /Tests run: 1, Failures: 1/);
    await assertReplays(recording);
    const { failures, processes } = await infoOf(recording.file);
    const fork = processes.at(-1);
    assert.ok(fork.parent, "Maven's own JVM is recorded");
    assert.deepEqual([failures[0].process, failures[0].test], [fork.id, 'TillTest.addsUp']);
  });

  test('readings of memory replay, and running out of it is named', async (t) => {
    const recording = await recordJava(t, 'Limits', ['-Xmx64m', 'Limits']);
    assert.match(recording.stdout, /deep\nlarge\n$/);
    assert.match(recording.stderr, /may not replay exactly: its heap was full/);
    await assertReplays(recording);
  });

  test('lambdas, interfaces, watched files, dead variables and recursion replay', async (t) => {
    const options = ['-Xverify:all', '-Xcheck:jni', '-Xlog:gc:file=gc.log'];
    const recording = await recordJava(t, 'Everyday', [...options, 'Everyday']);
    const line = linesOf('Everyday');
    assert.equal(withoutSummary(recording.stderr), '');
    assert.match(
      recording.stdout,
      new RegExp(`\nsecond\n.*\n400143\nbottom 0 ${line('throw')}\ntimeout\n$`),
    );
    await assertReplays(recording);
    const log = async (mark, expression) =>
      (
        await askForLines('log', recording.file, '--at', `Everyday.java:${line(mark)}`, expression)
      ).map(({ value }) => value);
    assert.deepEqual(await log('total', 'total'), [400143]);
    assert.deepEqual(await log('dive', 'depth'), [2, 1, 0]);
    assert.deepEqual(await log('throw', 'bottom'), ['bottom 0']);
    assert.deepEqual(await log('finally', 'turn'), [0, 1, 2]);
  });

  test('a soft cache does not run out of memory, and loses the same entries in a replay', async (t) => {
    const recording = await recordJava(t, 'Hoard', ['-Xmx64m', 'Hoard']);
    assert.match(recording.stdout, /^\d\d? left\n$/);
    await assertReplays(recording);
  });

  test('doctor tries a java', async () => {
    const { status, stdout } = await reprise(['doctor', 'java']);
    assert.deepEqual([status, /^ok +Java can be debugged$/m.test(stdout)], [0, true], stdout);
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
    const { file } = await recordJUnit('TillTest');
    const [failure] = (await infoOf(file)).failures;
    const stackAt = async (at) => (await ask('stack', file, '--at', at)).threads[0].frames;

    await t.test('is found, with its throw', async () => {
      assert.deepEqual(
        [failure.test, failure.message],
        ['TillTest.addsUp', 'java.lang.AssertionError: expected:<70> but was:<60>'],
      );
      const own = (await stackAt('failure')).find(({ url }) => url.endsWith('/TillTest.java'));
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
      const called = await log('--if', 'add(1) > 30', '"sum " + Math.max(total, 50)');
      assert.deepEqual(
        called.map(({ value }) => value),
        ['sum 50', 'sum 61'],
      );
      assert.equal((await log('total, nope'))[0].error, 'there is no nope here');
    });

    await t.test('cannot be packed', async () => {
      const { status, stderr } = await reprise(['pack', file]);
      assert.deepEqual([status, /JVM/.test(stderr)], [125, true], stderr);
    });
  });
});
