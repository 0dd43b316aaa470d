// The command line: help, bad input, and that a failure of reprise leaves the program alone.
import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { REPRISE, ROOT, reprise, run, start, tool } from './support/command.mjs';
import { compile } from './support/compile.mjs';
import { eventually } from './support/eventually.mjs';
import { recordSource, withoutSummary } from './support/record.mjs';
import { scratch } from './support/scratch.mjs';

const COMMANDS = `record replay verify debug dap mcp info doctor pack redact serve push
  tests why eval changes exceptions log source stack trace
  profile heap network traffic diff`.split(/\s+/);
const NOBODY = 65534;

// Offsets in the header of an SQLite file.
const USER_VERSION = 60;
const APPLICATION_ID = 68;

const PRINT_RANDOM = ['node', '-p', 'Math.random()'];
const RANDOM_LINE = /^\d\.\d+(e-\d+)?\n$/;

/** reprise failed, and said one line about it. */
function assertFails({ status, stderr }, message) {
  assert.match(stderr, /^reprise: .*\n$/);
  assert.match(stderr, message);
  assert.equal(status, 125);
}

describe('help', () => {
  test('lists every command', async () => {
    const { status, stdout } = await reprise(['--help']);
    assert.equal(status, 0);
    assert.deepEqual(stdout.match(/(?<=^ {2})\w+(?= {2})/gm).sort(), COMMANDS.toSorted());
  });

  test('is an error when no command is given', async () => {
    const { status, stdout, stderr } = await reprise([]);
    assert.deepEqual({ status, stdout }, { status: 125, stdout: '' });
    assert.match(stderr, /^usage: /);
  });

  for (const command of COMMANDS) {
    test(`of ${command} has an example`, async () => {
      const { status, stdout, stderr } = await reprise([command, '--help']);
      assert.deepEqual({ status, stderr }, { status: 0, stderr: '' });
      assert.match(stdout, new RegExp(`^usage: reprise ${command} .*\n  reprise ${command}`, 's'));
    });
  }
});

describe('bad arguments', () => {
  const cases = [
    [['rewind'], /no command "rewind"/],
    ...COMMANDS.map((command) => [[command, '--wrong'], /no option --wrong.*--help/]),
    [['record', '-x', 'node'], /no option -x/],
    [['record'], /needs a command/],
    [['record', '--keep', 'never', 'node'], /always, failed or flaky/],
    [['record', '--chaos', '5', 'node'], /--chaos=5/],
    [['record', '--jobs', '2', 'node'], /goes with --until-fail/],
    [['record', '--timeout', 'soon', 'node'], /--timeout takes/],
    [['record', '--max-size', '30', 'node'], /at least 8MB/],
    [['redact', 'run.reprise'], /needs a file to write/],
    [['record', '-o'], /-o needs a value/],
    [['replay'], /takes one recording/],
    [['verify', 'a', 'b'], /takes one recording/],
    [['replay', 'a', '--process', '0'], /--process takes a number/],
    [['debug', 'a', '--port', '65536'], /--port takes a number/],
    [['debug', 'a', '--at', 'noon'], /--at takes .*"noon"/],
  ];
  for (const [args, message] of cases) {
    test(args.join(' '), async (t) =>
      assertFails(await reprise(args, { cwd: scratch(t) }), message),
    );
  }
});

test('a recording', async (t) => {
  const { file, folder } = await recordSource(t, 'console.log(Date.now()); process.exitCode = 3;');

  await t.test('is for its owner only, since it holds the environment', () => {
    assert.equal(fs.statSync(file).mode & 0o777, 0o600);
  });

  await t.test('is described by info', async () => {
    const { status, stdout } = await reprise(['info', file]);
    assert.equal(status, 0);
    assert.match(stdout, /^command: +node main\.js\nstatus: +3\n/);
    assert.match(stdout, /^duration: [\d.]+ s\nsize: +[\d.]+ MB$/m);
    assert.ok(stdout.includes(`node ${process.version}`), stdout);
  });

  await t.test('is described by info --json', async () => {
    const info = JSON.parse((await reprise(['info', file, '--json'])).stdout);
    const argv = ['node', 'main.js'];
    const { size } = fs.statSync(file);
    assert.deepEqual(info, { ...info, command: argv, status: 3, complete: true, size });
    const expected = { id: 1, parent: null, argv, directory: folder, status: 3 };
    assert.deepEqual(info.processes, [
      { ...info.processes[0], ...expected, runtime: `node ${process.version}` },
    ]);
  });

  await t.test('has no second process', async () => {
    assertFails(await reprise(['replay', file, '--process', '2']), /no process 2/);
  });

  const whole = fs.readFileSync(file);
  const patched = (offset, bytes) => {
    const copy = Buffer.from(whole);
    copy.set(bytes, offset);
    return copy;
  };
  const unusable = {
    missing: [null, /does not exist/],
    empty: ['', /is empty/],
    'cut in its header': [whole.subarray(0, 50), /cut short/],
    'cut in half': [whole.subarray(0, whole.length / 2), /cut short/],
    damaged: [
      Buffer.from(whole.toString('latin1').replaceAll('main.js', 'main.ts'), 'latin1'),
      /is damaged/,
    ],
    'a text': ['console.log(1);\n'.repeat(100), /not a recording/],
    "another program's database": [patched(APPLICATION_ID, [1, 2, 3, 4]), /another program/],
    newer: [patched(USER_VERSION, [0, 0, 1, 0]), /version 256.* newer .*upgrade/],
  };
  for (const [name, [content, message]] of Object.entries(unusable)) {
    await t.test(`is refused when it is ${name}`, async (t) => {
      const path = join(scratch(t), 'bad.reprise');
      if (content !== null) fs.writeFileSync(path, content);
      for (const command of [['info'], ['replay'], ['verify'], ['debug', '--port', '0']]) {
        const result = await reprise([...command, path]);
        assertFails(result, message);
        assert.ok(result.stderr.includes(path), result.stderr);
        assert.equal(result.stdout, '');
      }
    });
  }

  await t.test('is refused when its bulk is damaged', async (t) => {
    const path = join(scratch(t), 'bad.reprise');
    fs.writeFileSync(path, patched(whole.length >> 1, Buffer.alloc(10_000, 'damage')));
    assertFails(await reprise(['replay', path]), /is damaged/);
    assertFails(await reprise(['verify', path]), /is damaged/);
  });
});

describe('record', () => {
  test('runs a stripped Node, and names the cause, as doctor does', async (t) => {
    const cwd = scratch(t);
    assert.equal((await run(['strip', '-o', 'node', process.execPath], { cwd })).status, 0);
    const result = await reprise(['record', '--strict', '--', './node', '-p', 'Math.random()'], {
      cwd,
    });
    assertFails(result, /ran unrecorded: .*(stripped|symbol)/);
    assert.match(result.stdout, RANDOM_LINE);
    assert.deepEqual(fs.readdirSync(cwd), ['node']);

    const doctor = await reprise(['doctor', './node'], { cwd });
    assert.equal(doctor.status, 1);
    assert.match(doctor.stdout, /^FAIL Node records: .*(stripped|symbol)/m);
  });

  test('overwrites a file only with --force', async (t) => {
    const cwd = scratch(t);
    const file = join(cwd, 'run.reprise');
    fs.writeFileSync(file, 'precious', { mode: 0o644 });
    await reprise(['record', '--', ...PRINT_RANDOM], { cwd });
    assert.equal(fs.readFileSync(file, 'utf8'), 'precious');
    fs.rmSync(join(cwd, 'run-2.reprise'));

    const forced = await reprise(['record', '--force', '--', ...PRINT_RANDOM], { cwd });
    assert.match(forced.stdout, RANDOM_LINE);
    assert.deepEqual(await reprise(['replay', file]), forced);
    assert.equal(fs.statSync(file).mode & 0o777, 0o600);
    assert.deepEqual(fs.readdirSync(cwd), ['run.reprise']);
  });

  test('lets the program finish when the file can grow no more', async (t) => {
    const source = `
      const fs = require('node:fs');
      const random = fs.openSync('/dev/urandom');
      for (let count = 0; count < 96; count++) console.log(fs.readSync(random, Buffer.alloc(1 << 20)));`;
    // 40 MiB, since the limit also holds for the memory that the recorder shares with the program.
    const limited = ['sh', '-c', 'ulimit -f 81920 && exec "$@"', 'sh'];
    const argv = [...limited, REPRISE, 'record', '--', 'node', '-e', source];
    const result = await run(argv, { cwd: scratch(t) });
    assert.match(result.stderr, /^reprise: node ran on unrecorded: .*cannot be written: .*\n$/);
    assert.equal(result.status, 0);
    assert.equal(result.stdout, `${1 << 20}\n`.repeat(96));
  });

  test('names what it cannot record while the program runs on', async (t) => {
    const cwd = scratch(t);
    const source = `
      console.log('before');
      process.removeAllListeners('warning');
      require('node:vm').measureMemory();
      process.stdin.on('data', (text) => console.log('after ' + text));`;
    const command = start(t, [REPRISE, 'record', '--', 'node', '-e', source], { cwd });
    await command.expect('stderr', /^reprise: .*stops early.*measureMemory.*\n/);
    command.child.stdin.end('the warning');
    const { status, stdout } = await command.finish();
    assert.deepEqual({ status, stdout }, { status: 0, stdout: 'before\nafter the warning\n' });

    const replayed = await reprise(['replay', 'run.reprise'], { cwd });
    assertFails(replayed, /measureMemory/);
    assert.equal(replayed.stdout, 'before\n');
    assert.equal((await reprise(['verify', 'run.reprise'], { cwd })).status, 1);
  });

  test('verify does not pass a recording that holds no process', async (t) => {
    const cwd = scratch(t);
    await reprise(['record', '--', 'sh', '-c', 'sleep 1; kill -KILL $PPID'], { cwd });
    await eventually(() => assert.ok(fs.existsSync(join(cwd, 'run.reprise'))));
    const { status, stderr } = await reprise(['verify', 'run.reprise'], { cwd });
    assert.deepEqual([status, /holds no process/.test(stderr)], [1, true]);
  });

  const endings = {
    handles: [`process.on('SIGTERM', (name) => { console.log(name); process.exit(7); });`, 7],
    'dies of': ['', 143],
  };
  for (const [name, [handler, status]] of Object.entries(endings)) {
    test(`passes on a SIGTERM that the program ${name}`, async (t) => {
      const cwd = scratch(t);
      const source = `${handler} process.stdin.resume(); console.log('ready');`;
      const command = start(t, [REPRISE, 'record', '--', 'node', '-e', source], { cwd });
      await command.expect('stdout', /ready\n/);
      const recorded = await command.stop();
      recorded.stderr = withoutSummary(recorded.stderr);
      const stdout = handler ? 'ready\nSIGTERM\n' : 'ready\n';
      assert.deepEqual(recorded, { status, signal: null, stdout, stderr: '' });

      await t.test('and the replay ends likewise', async () => {
        assert.deepEqual(await reprise(['replay', 'run.reprise'], { cwd }), recorded);
      });
    });
  }
});

describe('doctor', () => {
  test('finds all well, and leaves nothing behind', async (t) => {
    const TMPDIR = scratch(t);
    const { status, stdout } = await reprise(['doctor'], { env: { TMPDIR } });
    assert.equal(status, 0, stdout);
    assert.match(stdout, /^ok +Node replays exactly/m);
    assert.deepEqual(fs.readdirSync(TMPDIR), []);
  });

  test('names a kernel without Syscall User Dispatch', async () => {
    const { status, stdout } = await run([tool('without-dispatch'), REPRISE, 'doctor']);
    assert.equal(status, 1);
    assert.match(stdout, /^FAIL .*Syscall User Dispatch.*5\.11/m);
  });
});

test('a user who is not root records, replays and verifies with the one binary', async (t) => {
  const cwd = scratch(t);
  fs.copyFileSync(REPRISE, join(cwd, 'reprise'));
  const user = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  if (user.uid) {
    fs.chownSync(cwd, NOBODY, NOBODY);
    // The Node under test may be in root's home.
    fs.copyFileSync(process.execPath, join(cwd, 'node'));
  }
  const asUser = (...args) => run(['./reprise', ...args], { cwd, ...user });
  const node = user.uid ? './node' : 'node';
  const recorded = await asUser('record', '--', node, '-p', 'process.getuid() + Math.random()');
  assert.equal(recorded.status, 0, recorded.stderr);
  assert.equal(Math.floor(recorded.stdout), user.uid ?? process.getuid());
  assert.deepEqual(await asUser('replay', 'run.reprise'), recorded);
  const verified = await asUser('verify', 'run.reprise');
  assert.equal(verified.status, 0, verified.stderr);
});

test('the build refuses an agent that needs more than glibc 2.28', async (t) => {
  const check = async (source, ...flags) =>
    run([
      join(ROOT, 'recorder/check-symbols.sh'),
      await compile(t, source, ['-shared', '-fPIC', '-D_GNU_SOURCE', ...flags]),
    ]);
  const old = '#include <unistd.h>\nint id(void) { return getpid(); }';
  assert.equal((await check(old)).status, 0);
  const newer = await check(old.replace('getpid', 'gettid'));
  assert.equal(newer.status, 1);
  assert.match(newer.stderr, /gettid@GLIBC_2\.30/);
  assert.match((await check(old, '-Wl,--no-as-needed,-lm')).stderr, /libm\.so/);
});
