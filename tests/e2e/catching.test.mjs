// The options of `record` that catch a failure on CI.
import assert from 'node:assert/strict';
import {
  existsSync,
  readFileSync,
  readdirSync,
  readlinkSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { constants } from 'node:os';
import { dirname, join } from 'node:path';
import { describe, test } from 'node:test';
import { REPRISE, reprise, start } from './support/command.mjs';
import { eventually } from './support/eventually.mjs';
import { assertReplays, infoOf, recordProject, recordSource } from './support/record.mjs';
import { OWN_RUNNER, RUNNER_ARGV, runnerProject } from './support/runners.mjs';
import { scratch } from './support/scratch.mjs';
import { serve } from './support/server.mjs';
import { leavingToMatrix } from './support/thorough.mjs';
import { BACK, attach, descendantsOf, isRunning } from './support/travel.mjs';

const filesBeside = (file) => readdirSync(dirname(file));

describe('--keep', { concurrency: 2 }, () => {
  test('failed keeps only a run that failed', async (t) => {
    const flags = ['--keep', 'failed'];
    const passed = await recordSource(t, '', { flags });
    assert.deepEqual([passed.status, passed.stderr, filesBeside(passed.file)], [0, '', []]);
    await assertReplays(await recordSource(t, 'process.exit(3)', { flags }));
  });

  const secondTime = `{
    const attempt = ++attempts;
    if (attempt === 1) throw new Error('cold start');
  }`;
  const RETRIES = {
    mocha: `it('warms up', function () { this.retries(1); ${secondTime} });`,
    jest: `jest.retryTimes(1); test('warms up', () => ${secondTime});`,
    vitest: `test('warms up', { retry: 1 }, () => ${secondTime});`,
  };
  const recordFlaky = (t, runner, source) =>
    recordProject(t, runnerProject(source), RUNNER_ARGV[runner], {
      flags: ['--keep=flaky'],
      env: OWN_RUNNER,
    });
  for (const [runner, tests] of Object.entries(RETRIES).filter(leavingToMatrix('jest', 'vitest'))) {
    test(`flaky keeps a retry of ${runner}, and opens at the attempt that failed`, async (t) => {
      const source = `let attempts = 0;\n${tests}`;
      const { file, status, stderr } = await recordFlaky(t, runner, source);
      assert.equal(status, 0);
      assert.match(stderr, /^reprise: flaky: +warms up: Error: cold start \(.*main\.js:\d\)$/m);
      assert.deepEqual(
        (await infoOf(file)).failures.map(({ kind, line }) => [kind, line]),
        [['retried', 4]],
      );
      const client = await attach(t, (await serve(t, file)).url, source);
      assert.equal(await client.evaluate('attempt'), 1);
    });
  }

  test('flaky drops a run that needed no retry', async (t) => {
    const { file, status } = await recordFlaky(t, 'mocha', `let attempts = 1;\n${RETRIES.mocha}`);
    assert.deepEqual([status, filesBeside(file)], [0, []]);
  });
});

describe('--until-fail', { concurrency: 2 }, () => {
  const failsThe = (nth) => `
    const fs = require('node:fs');
    let run = 1;
    for (; ; run++) try { fs.mkdirSync('run' + run); break; } catch {}
    console.log('run', run);
    if (run === ${nth}) process.exit(4);
    if (run > ${nth}) setInterval(() => {}, 1000);`;

  test('stops at the first failure, and keeps it', async (t) => {
    const recorded = await recordSource(t, failsThe(3), { flags: ['--until-fail', '9'] });
    assert.equal(recorded.stdout, 'run 1\nrun 2\nrun 3\n');
    await assertReplays({ file: recorded.file, status: 4, stdout: 'run 3\n' });
  });

  test('with --jobs shows only that run, and ends the others', async (t) => {
    const recorded = await recordSource(t, failsThe(5), { flags: ['--until-fail=99', '--jobs=3'] });
    assert.deepEqual([recorded.status, recorded.stdout], [4, 'run 5\n']);
    assert.deepEqual(filesBeside(recorded.file), ['run.reprise']);
    await assertReplays(recorded);
  });

  test('keeps nothing if all pass', async (t) => {
    const { file, status, stderr } = await recordSource(t, '', {
      flags: ['--until-fail=3', '--jobs=2'],
    });
    assert.deepEqual([status, filesBeside(file)], [0, []]);
    assert.match(stderr, /3 runs passed/);
  });

  const recordOver = (cwd, jobs, program) =>
    reprise(['record', '--force', '--until-fail=3', `--jobs=${jobs}`, 'node', '-e', program], {
      cwd,
    });

  for (const jobs of [1, 2]) {
    test(`leaves no older file if all pass, with ${jobs} at once`, async (t) => {
      const cwd = scratch(t);
      writeFileSync(join(cwd, 'run.reprise'), 'older');
      assert.deepEqual([(await recordOver(cwd, jobs, '1')).status, readdirSync(cwd)], [0, []]);
    });

    test(`leaves a symbolic link in place, with ${jobs} at once`, async (t) => {
      const cwd = scratch(t);
      const [link, target] = [join(cwd, 'run.reprise'), join(cwd, 'target')];
      symlinkSync('target', link);
      writeFileSync(target, 'older');
      for (const status of [3, 0, 4]) {
        assert.equal((await recordOver(cwd, jobs, `process.exit(${status})`)).status, status);
        assert.equal(readlinkSync(link), 'target');
        if (status) assert.equal((await infoOf(target)).status, status);
      }
    });
  }

  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    test(`passes ${signal} on, and keeps the run that it cancels`, async (t) => {
      const file = join(scratch(t), 'run.reprise');
      const program = `process.on('${signal}', () => { console.log('bye'); process.exit(); });
        console.log('up'); setInterval(() => {}, 1000);`;
      const command = start(t, [
        REPRISE,
        'record',
        '-o',
        file,
        '--until-fail=9',
        'node',
        '-e',
        program,
      ]);
      await command.expect('stdout', /up/);
      command.child.kill(signal);
      assert.equal((await command.finish()).stdout, 'up\nbye\n');
      await assertReplays({ file, status: 0, stdout: 'up\nbye\n' });
    });
  }
});

describe('a signal arrives once', { concurrency: 2 }, () => {
  const program = `for (const name of ['SIGTERM', 'SIGUSR2']) process.on(name, () => console.log(name));
    process.on('SIGHUP', () => setTimeout(process.exit, 300));
    console.log(process.ppid); setInterval(() => {}, 1000);`;
  const WAYS = { 'in one run': [], 'with --until-fail': ['--until-fail=9'] };

  // A SIGTERM merges with one that is still pending, so the second waits until the first is taken.
  const sigtermIsTaken = (root) =>
    eventually(() => {
      for (const pid of [root, ...descendantsOf(root)]) {
        const [, pending] = /^ShdPnd:\s+(\w+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'));
        assert.equal((BigInt(`0x${pending}`) >> BigInt(constants.signals.SIGTERM - 1)) & 1n, 0n);
      }
    });

  async function startInOwnGroup(t, words) {
    const argv = [REPRISE, 'record', ...words, 'node', '-e', program];
    const command = start(t, argv, { cwd: scratch(t), detached: true });
    const recorder = Number((await command.expect('stdout', /(\d+)\n/))[1]);
    const heard = async () => {
      command.child.kill('SIGHUP');
      return (await command.finish()).stdout.match(/SIG\w+/g);
    };
    return { command, recorder, heard };
  }

  for (const [way, flags] of Object.entries(WAYS)) {
    test(`whether it is sent to the group or to reprise, ${way}`, async (t) => {
      const { command, recorder, heard } = await startInOwnGroup(t, flags);
      process.kill(recorder, 'SIGSTOP');
      process.kill(-command.child.pid, 'SIGTERM');
      await command.expect('stdout', /SIGTERM/);
      process.kill(recorder, 'SIGCONT');
      for (const name of ['SIGUSR2', 'SIGTERM']) {
        await sigtermIsTaken(command.child.pid);
        command.child.kill(name);
        await command.expect('stdout', new RegExp(name));
      }
      assert.deepEqual(await heard(), ['SIGTERM', 'SIGUSR2', 'SIGTERM']);
    });
  }

  test('in a program that has left the group', async (t) => {
    const { command, heard } = await startInOwnGroup(t, ['setsid']);
    process.kill(-command.child.pid, 'SIGTERM');
    await command.expect('stdout', /SIGTERM/);
    assert.deepEqual(await heard(), ['SIGTERM']);
  });
});

describe('--chaos', { concurrency: 2 }, () => {
  const RACES = {
    'a job that is taken to be quick': `
      let done = false;
      require('node:fs').stat('.', () => (done = true));
      setTimeout(() => process.exit(done ? 0 : 9), 100);`,
    'a write that is taken to arrive whole': `
      const net = require('node:net');
      const server = net.createServer((socket) => socket.write('one message')).listen(0, '127.0.0.1', () => {
        const client = net.connect(server.address().port, '127.0.0.1');
        client.once('data', (data) => process.exit(data.length === 11 ? 0 : 9));
      });`,
  };
  for (const [name, source] of Object.entries(RACES)) {
    test(`finds ${name}, and names the seed`, async (t) => {
      const recorded = await recordSource(t, source, { flags: ['--chaos=1', '--until-fail=200'] });
      assert.equal(recorded.status, 9);
      const [, seed] = /it ran with --chaos=(\d+)/.exec(recorded.stderr);
      assert.match(
        (await reprise(['info', recorded.file])).stdout,
        new RegExp(`^chaos: +${seed}$`, 'm'),
      );
      await assertReplays(recorded);
    });
  }

  test('loses no byte, and splits no small write to a pipe', async (t) => {
    const source = `
      const child = require('node:child_process').spawn('sh', ['-c', 'printf small; read go; seq 99999']);
      const chunks = [];
      child.stdout.once('data', () => child.stdin.end('go\\n')).on('data', (data) => chunks.push(data));
      child.on('close', () => console.log(String(chunks[0]), Buffer.concat(chunks).length));`;
    const { stdout } = await recordSource(t, source, { flags: ['--chaos=1', '--until-fail=8'] });
    assert.equal(stdout, 'small 588893\n'.repeat(8));
  });
});

describe('--timeout', { concurrency: 2 }, () => {
  const HANGS = {
    'a loop': ['for (let i = 0; i !== 0.5; i++); // here', 'computing'],
    'a slow loop': [
      'for (const text = `${" ".repeat(1e6)}1`; ; ) JSON.parse(text); // here',
      'computing',
    ],
    'a regular expression': ['/^(a+)+$/.test("a".repeat(99) + "!"); // here', 'computing'],
    'a wait': ['setInterval(() => {}, 1e6); // here', 'running'],
  };
  for (const [name, [statement, state]] of Object.entries(HANGS)) {
    test(`opens in ${name}`, async (t) => {
      const source = `function hang(reason) { ${statement.replace('//', '} //')}\nconsole.log('up');\nsetImmediate(hang, 'why');`;
      const recorded = await recordSource(t, source, {
        flags: ['--timeout', '2s', '--search'],
        until: ({ stdout }) => stdout,
      });
      assert.equal(recorded.status, 124);
      assert.match(
        recorded.stderr,
        new RegExp(`failed: still ${state} when the time limit of 2 s ran out`),
      );
      const client = await attach(t, (await serve(t, recorded.file)).url, source);
      assert.deepEqual([client.where(), await client.evaluate('reason')], ['here', 'why']);
      await client.trail([BACK]);
      await assertReplays(recorded);
    });
  }

  test('ends every process, and puts the one that computes first', async (t) => {
    const source = `
      const { spawn } = require('node:child_process');
      const options = { stdio: 'inherit', detached: true };
      spawn('node', ['-e', 'console.log("busy"); for (;;);'], options);
      setTimeout(() => spawn('node', ['-e', 'setInterval(() => {}, 1e6)'], options), 500);
      console.log(spawn('sleep', ['999'], options).pid);`;
    const { file, stdout } = await recordSource(t, source, {
      flags: ['--timeout=3'],
      until: ({ stdout }) => /busy/.test(stdout),
    });
    assert.ok(!isRunning(Number(/\d+/.exec(stdout))));
    const { failures, processes, complete } = await infoOf(file);
    assert.match(processes[failures[0].process - 1].argv[2], /busy/);
    assert.deepEqual([complete, ...new Set(failures.map(({ kind }) => kind))], [true, 'timeout']);
  });
});

describe('--max-size', { concurrency: 2 }, () => {
  const LIMIT = 24 << 20;
  const flags = ['--max-size', '24MB'];
  const read = (
    megabytes,
  ) => `for (let i = 0, file = fs.openSync('/dev/urandom'); i < ${megabytes}; i++)
    fs.readSync(file, Buffer.alloc(1 << 20));`;

  test('drops the processes that passed, and keeps those that did not', async (t) => {
    const endings = [
      '',
      'process.exit(3)',
      `require('node:test')(() => assert.fail()); process.on('exit', () => process.reallyExit(0))`,
      '',
      '',
      '',
      '',
    ];
    const source = `for (const ending of ${JSON.stringify(endings)})
      require('node:child_process').spawnSync('node', ['-e', ${JSON.stringify(read(4))} + ending]);
      console.log('done');`;
    const { file, stderr } = await recordSource(t, source, { flags });
    assert.match(stderr, /dropped \d process(es)? that passed/);
    assert.ok(statSync(file).size <= LIMIT);
    const kept = (await infoOf(file)).processes
      .filter(({ complete }) => complete)
      .map(({ id }) => id);
    assert.deepEqual([kept.slice(0, 3), kept.at(-1)], [[1, 3, 4], 8]);
    assert.equal((await reprise(['replay', file, '--process', '1'])).stdout, 'done\n');
    assert.equal((await reprise(['replay', file, '--process', '3'])).status, 3);
  });

  test('makes --keep flaky keep a run that it could not search', async (t) => {
    const source = `for (let i = 0; i < 7; i++)
      require('node:child_process').spawnSync('node', ['-e', ${JSON.stringify(read(4))}]);`;
    const { file, status, stderr } = await recordSource(t, source, {
      flags: [...flags, '--keep=flaky'],
    });
    assert.deepEqual([status, existsSync(file)], [0, true]);
    assert.match(stderr, /dropped \d[^]*is kept: not all of it is in the recording/);
    assert.match(stderr, /the run is in \S+run\.reprise \([\d.]+ MB\)/);
  });

  test('then stops recording, and lets the program go on', async (t) => {
    const source = `const fs = require('node:fs'); console.log('before'); ${read(40)} console.log('after');`;
    const { file, status, stdout, stderr } = await recordSource(t, source, { flags });
    assert.deepEqual([status, stdout], [0, 'before\nafter\n']);
    assert.match(stderr, /stops early: the file has reached --max-size/);
    assert.ok(statSync(file).size <= LIMIT);
    const replayed = await reprise(['replay', file]);
    assert.deepEqual([replayed.status, replayed.stdout], [125, 'before\n']);
    assert.doesNotMatch(replayed.stderr, /diverged/);
  });
});

describe('the summary', () => {
  const recordIn = (cwd, program, env) =>
    reprise(['record', '--search', '-o', "Zoë's run.reprise", '--', 'node', '-e', program], {
      cwd,
      env,
    });

  test('says what failed, and how to open it', async (t) => {
    const { stderr } = await recordIn(scratch(t), 'throw new RangeError("too far")');
    const [what, how] = stderr.trimEnd().split('\n').slice(-2);
    assert.equal(what, 'reprise: failed: RangeError: too far ([eval]:1)');
    assert.match(how, /\(\d+\.\d MB\); to open it: reprise debug 'Zoë'\\''s run\.reprise' --open$/);
  });

  test('goes to GitHub as text', async (t) => {
    const cwd = scratch(t);
    const summary = join(cwd, 'summary.md');
    writeFileSync(summary, 'earlier\n');
    const env = { GITHUB_ACTIONS: 'true', GITHUB_STEP_SUMMARY: summary };
    const { stderr } = await recordIn(cwd, String.raw`throw new Error("100% <b>\r::set-env")`, env);
    assert.match(
      stderr,
      /^::error title=reprise::failed: Error: 100%25 <b>\\x0d::set-env \(\[eval\]:1\)%0Athe run is in .*\n$/m,
    );
    assert.match(
      readFileSync(summary, 'utf8'),
      /^earlier\n\n### .*\n\n {4}failed: Error: 100% <b>\\x0d::set-env \(\[eval\]:1\)\n {4}the run/,
    );
  });

  test('is not written for a run that passed', async (t) => {
    const cwd = scratch(t);
    const env = { GITHUB_ACTIONS: 'true', GITHUB_STEP_SUMMARY: join(cwd, 'summary.md') };
    assert.equal((await recordIn(cwd, '0', env)).stderr, '');
    assert.ok(!existsSync(env.GITHUB_STEP_SUMMARY));
  });
});
