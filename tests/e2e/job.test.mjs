// Under `record` a job has the same status, files and output, whatever becomes of the recording.
import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { REPRISE, reprise, run, start, tool } from './support/command.mjs';
import { compile } from './support/compile.mjs';
import { eventually } from './support/eventually.mjs';
import { assertReplays, infoOf } from './support/record.mjs';
import { scratch } from './support/scratch.mjs';

const exitWith = (status) => ['node', '-e', `console.log('ran'); process.exitCode = ${status}`];
const filesIn = (folder) => fs.readdirSync(folder, { recursive: true }).sort();

function assertOneWarning(stderr, message) {
  assert.match(stderr, /^reprise: .*\n$/);
  assert.match(stderr, message);
}

describe(
  'trouble with the recording is one warning, or 125 with --strict',
  { concurrency: 2 },
  () => {
    const troubles = {
      'no Node starts': { command: ['sh', '-c', 'echo ran; exit 3'], says: /sh started no Node/ },
      'the kernel cannot record': {
        before: [tool('without-dispatch')],
        says: /Syscall User Dispatch/,
      },
      'the folder cannot be made': { flags: ['-o', '/dev/null/a/b'], says: /cannot be created/ },
      'the name is a folder': { flags: ['-o', '.'], says: /not the name of a file/ },
      'no file can be that large': {
        before: ['sh', '-c', 'ulimit -f 100 && exec "$@"', 'sh'],
        says: /node ran unrecorded: .*too large/,
      },
      'another record is below it': {
        command: [REPRISE, 'record', '--keep', 'failed', '--', 'sh', '-c', 'node -p \'"ran"\''],
        status: 0,
        says: /sh is under a `reprise record` of its own/,
      },
    };
    for (const [name, trouble] of Object.entries(troubles)) {
      const { before = [], flags = [], command = exitWith(3), status = 3, says } = trouble;
      test(name, async (t) => {
        const cwd = scratch(t);
        for (const [more, expected] of [
          [[], status],
          [['--strict'], 125],
        ]) {
          const argv = [...before, REPRISE, 'record', ...flags, ...more, '--', ...command];
          const result = await run(argv, { cwd });
          assert.deepEqual([result.status, result.stdout, filesIn(cwd)], [expected, 'ran\n', []]);
          assertOneWarning(result.stderr, says);
        }
      });
    }

    test('--until-fail goes on, and warns once', async (t) => {
      const command = ['sh', '-c', 'echo >>runs; [ $(wc -l <runs) -lt 3 ] || exit 4'];
      const { status, stderr } = await reprise(['record', '--until-fail', '5', '--', ...command], {
        cwd: scratch(t),
      });
      assert.equal(status, 4);
      assertOneWarning(stderr.replace(/^reprise: run [123] of 5\n/gm, ''), /started no Node/);
    });
  },
);

test('a crash of reprise leaves the command its status', async (t) => {
  const source = `console.log('began');
    process.stdin.resume().on('end', () => {
      for (let i = 0; i < 10; i++) fs.readSync(fs.openSync('/dev/urandom'), Buffer.alloc(1 << 20));
      process.exitCode = 3;
    });`;
  const command = start(t, [REPRISE, 'record', 'node', '-e', source], { cwd: scratch(t) });
  await command.expect('stdout', /began/);
  command.child.kill('SIGSEGV');
  await command.expect('stderr', /crashed/);
  command.child.stdin.end();
  assert.equal((await command.finish()).status, 3);
});

test('so does a reader of its messages that has gone', async (t) => {
  const command = start(t, [REPRISE, 'record', ...exitWith(3)], { cwd: scratch(t) });
  command.child.stderr.destroy();
  assert.equal((await command.finish()).status, 3);
});

test('--timeout spares a process that is not the job’s', async (t) => {
  const cwd = scratch(t);
  const script = `"$0" record --timeout 200ms sh -c 'echo ran; sleep 60' > >(tac)`;
  const { status, stdout } = await run(['bash', '-c', script, REPRISE], { cwd });
  assert.deepEqual([status, stdout], [124, 'ran\n']);
});

describe('the command starts as in a shell', { concurrency: 2 }, () => {
  const scripts = {
    'without #!': ['[[ $1 == "a b" ]] && node -e "process.exit(7)"', 0o755, 7, /status 7/],
    'that is not executable': ['#!/bin/sh\n', 0o644, 126, /Permission denied/],
    'that is not text': ['\x7fELF\0\0\0\n', 0o755, 126, /Exec format error/],
    'with CRLF': ['#!/bin/sh\r\ntrue\r\n', 0o755, 127, /CRLF/],
  };
  for (const [name, [text, mode, expected, says]] of Object.entries(scripts))
    test(`a script ${name}`, async (t) => {
      const cwd = scratch(t);
      fs.writeFileSync(join(cwd, 'le test é'), text, { mode });
      const { status, stderr } = await reprise(['record', '--', './le test é', 'a b'], { cwd });
      assert.equal(status, expected);
      assert.match(stderr, says);
    });

  test('one that is missing gives 127, and replaces no file', async (t) => {
    const cwd = scratch(t);
    fs.writeFileSync(join(cwd, 'run.reprise'), 'precious');
    const { status, stderr } = await reprise(['record', '--force', '--strict', 'absent'], { cwd });
    assertOneWarning(stderr, /cannot run absent: there is no such command/);
    assert.deepEqual(
      [status, fs.readFileSync(join(cwd, 'run.reprise'), 'utf8')],
      [127, 'precious'],
    );
  });
});

describe('the file', { concurrency: 2 }, () => {
  for (const place of ["in the job's folder", 'elsewhere'])
    test(`${place} takes the next free name, in a folder that is made`, async (t) => {
      const cwd = scratch(t);
      const folder = join(place === 'elsewhere' ? scratch(t) : cwd, 'new/rapports é');
      const record = () =>
        reprise(['record', '-o', join(folder, 'a.reprise'), ...exitWith(0)], { cwd });
      const results = await Promise.all([record(), record(), record()]);
      assert.deepEqual(filesIn(folder), ['a-2.reprise', 'a-3.reprise', 'a.reprise']);
      assert.deepEqual(
        results
          .map(({ stderr }) => /is taken, so this run goes to .*\/(.*)/.exec(stderr)?.[1])
          .sort(),
        ['a-2.reprise', 'a-3.reprise', undefined],
      );
      await assertReplays({ file: join(folder, 'a-3.reprise'), status: 0, stdout: 'ran\n' });
    });

  test('is not in the checkout until the command has ended', async (t) => {
    const root = scratch(t);
    const cwd = join(root, 'package');
    fs.mkdirSync(cwd);
    fs.mkdirSync(join(root, '.git'));
    const source = `setTimeout(() => {
        console.log(fs.readdirSync('..', { recursive: true }).sort().join());
        process.exit(2);
      }, 600)`;
    const argv = ['record', '-o', '../out/run.reprise', '--', 'node', '-e', source];
    const { status, stdout } = await reprise(argv, { cwd });
    assert.deepEqual([status, stdout], [2, '.git,package\n']);
    await assertReplays({ file: join(root, 'out/run.reprise'), status, stdout });
  });

  test('outlasts a job that removes its folder, and one that makes it', async (t) => {
    const [cwd, folder] = [scratch(t), scratch(t)];
    const file = join(folder, 'out/run.reprise');
    for (const deed of ['mkdir "$0"', 'rm -r "$0"']) {
      const script = `node -p 1 && sleep 0.5 && ${deed}`;
      const argv = ['record', '--force', '-o', file, 'sh', '-c', script, join(folder, 'out')];
      assert.equal((await reprise(argv, { cwd })).status, 0);
      await assertReplays({ file, status: 0, stdout: '1\n' });
    }
  });

  test('of a run that failed is not removed by one that passed beside it', async (t) => {
    const cwd = scratch(t);
    const record = ['record', '--force', '--keep', 'failed'];
    const source = `console.log('began'); process.stdin.resume()`;
    const green = start(t, [REPRISE, ...record, 'node', '-e', source], { cwd });
    await green.expect('stdout', /began/);
    await reprise([...record, ...exitWith(1)], { cwd });
    green.child.stdin.end();
    assert.deepEqual([(await green.finish()).status, filesIn(cwd)], [0, ['run.reprise']]);
  });

  async function startInPrivateFolder(t) {
    const cwd = scratch(t);
    const source = `console.log('began'); setInterval(() => {}, 1000)`;
    const command = start(t, [REPRISE, 'record', 'node', '-e', source], { cwd, detached: true });
    await command.expect('stdout', /began/);
    const links = (pid) =>
      fs.readdirSync(`/proc/${pid}/fd`).map((fd) => fs.readlinkSync(`/proc/${pid}/fd/${fd}`));
    const folder = await eventually(() => {
      const found = links(command.child.pid).find((path) => /\/\.reprise-run-[^/]+$/.test(path));
      assert.deepEqual(filesIn(found), ['run.reprise']);
      return found;
    });
    assert.equal(fs.statSync(folder).mode & 0o777, 0o700);
    const holdsFolder = (pid) => {
      try {
        return Number(pid) !== command.child.pid && links(pid).includes(folder);
      } catch {
        return false;
      }
    };
    return {
      cwd,
      command,
      folder,
      courier: Number(fs.readdirSync('/proc').filter(Number).find(holdsFolder)),
    };
  }

  test('comes to its name when the job is killed', async (t) => {
    const { cwd, command, folder } = await startInPrivateFolder(t);
    process.kill(-command.child.pid, 'SIGKILL');
    await command.finish();
    assert.deepEqual([filesIn(cwd), fs.existsSync(folder)], [['run.reprise'], false]);
    assert.equal((await infoOf(join(cwd, 'run.reprise'))).complete, false);
  });

  test('is fetched by the next command if nothing was left alive to move it', async (t) => {
    const { cwd, command, folder, courier } = await startInPrivateFolder(t);
    assert.match((await reprise(['info', 'run.reprise'], { cwd })).stderr, /does not exist/);
    process.kill(courier, 'SIGKILL');
    process.kill(-command.child.pid, 'SIGKILL');
    await command.finish();
    assert.deepEqual(filesIn(cwd), []);
    const { status, stderr } = await reprise(['info', 'run.reprise'], { cwd });
    assert.match(stderr, /left in a private folder/);
    assert.deepEqual([status, filesIn(cwd), fs.existsSync(folder)], [0, ['run.reprise'], false]);
  });
});

const canMount = (await run(['unshare', '-rm', 'true'])).status === 0;

describe('on a small disk', { skip: !canMount, concurrency: 2 }, () => {
  // It reads more than the disk holds, and then writes. It waits rather than take the last of it.
  const job = (megabytes) => `
    const source = fs.openSync('/dev/urandom'), piece = Buffer.alloc(1 << 20);
    for (let i = 0; i < 80; i++) fs.readSync(source, piece);
    const report = fs.openSync(process.argv[1] + '/report', 'w');
    for (let i = 0; i < ${megabytes}; i++) {
      while (fs.statfsSync(process.argv[1]).bavail < 512)
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 25);
      fs.writeFileSync(report, piece);
    }
    process.exitCode = 3;`;
  const onDisk = (t, script, megabytes) =>
    run(
      ['unshare', '-rm', 'sh', '-c', `mount -t tmpfs -o size=60m tmpfs "$1" && ${script}`].concat([
        REPRISE,
        scratch(t),
        job(megabytes),
      ]),
      { cwd: scratch(t) },
    );
  const record = '"$0" record --no-search -o "$1/run.reprise" node -e "$2" "$1"; echo $?; ls "$1"';

  for (const [place, before] of Object.entries({ 'in place': '', 'on another disk': 'cd "$1";' }))
    test(`a recording that is written ${place} leaves the job half`, async (t) => {
      const { stdout, stderr } = await onDisk(
        t,
        `${before}${record}; "$0" info "$1/run.reprise"`,
        10,
      );
      assert.match(stdout, /^3\nreport\nrun.reprise\n.*stops early: what was left of the disk/s);
      assert.equal(stderr.match(/disk/g).length, 1, stderr);
    });

  test('a job that needs more gets it all', async (t) => {
    const { stdout, stderr } = await onDisk(t, record, 55);
    assert.equal(stdout, '3\nreport\n');
    assertOneWarning(stderr, /the job needed the disk/);
  });
});

describe('what a static program starts', { concurrency: 2 }, () => {
  // It waits for its input to end, so that the test chooses when.
  const launcher = `#include <unistd.h>
    int main(int argc, char **argv) { read(0, &argc, 1); return execvp(argv[1], argv + 1); }`;

  test('is recorded, and does not see the agent', async (t) => {
    const file = join(scratch(t), 'run.reprise');
    const node = ['node', '-p', 'process.env.LD_PRELOAD'];
    const result = await reprise([
      'record',
      '-o',
      file,
      await compile(t, launcher, ['-static']),
      ...node,
    ]);
    assert.deepEqual([result.stdout, result.stderr], ['undefined\n', '']);
    await assertReplays({ file, ...result });
  });

  test('runs as usual with ASan, also after record has ended', async (t) => {
    const launch = await compile(t, launcher, ['-static']);
    const checked = await compile(t, 'int puts(const char *); int main(void) { puts("ran"); }', [
      '-fsanitize=address',
    ]);
    const script = `node -e 0; "$0" "$1" </dev/null; exec 3<&0; "$0" "$1" <&3 &`;
    const command = start(
      t,
      [REPRISE, 'record', '--keep', 'failed', 'sh', '-c', script, launch, checked],
      {
        cwd: scratch(t),
      },
    );
    const input = command.child.stdin;
    await eventually(() => assert.equal(command.child.exitCode, 0));
    input.end();
    const { stdout, stderr } = await command.finish();
    assert.deepEqual([stdout, stderr], ['ran\nran\n', '']);
  });
});

describe('the summary, with no replay', { concurrency: 2 }, () => {
  const endings = {
    'an uncaught error': [['-e', 'null.x'], /failed: TypeError: Cannot read properties of null/],
    'a full heap': [
      ['--max-old-space-size=16', '-e', 'for (const all = []; ; ) all.push([{}]);'],
      /failed: the heap was full/,
    ],
    'a test': [['main.js'], /failed: sums: Error: wrong \(the test is at main.js:1\)/],
  };
  for (const [name, [args, says]] of Object.entries(endings))
    test(`names ${name}`, async (t) => {
      const cwd = scratch(t);
      fs.writeFileSync(
        join(cwd, 'main.js'),
        `require('node:test')('sums', () => {\nthrow new Error('wrong'); });`,
      );
      const env = { NODE_TEST_CONTEXT: undefined };
      assert.match(
        (await reprise(['record', '--no-search', 'node', ...args], { cwd, env })).stderr,
        says,
      );
    });
});
