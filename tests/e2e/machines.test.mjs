// Other processors, terminals and versions of Node.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { REPRISE, reprise, run, start, tool } from './support/command.mjs';
import { assertReplays, recordProject } from './support/record.mjs';
import { scratch } from './support/scratch.mjs';

const SIGINT_STATUS = 130;

const USES_FEATURES = `const crypto = require('node:crypto');
const data = crypto.randomBytes(1 << 16);
const cipher = crypto.createCipheriv('aes-256-gcm', data.subarray(0, 32), data.subarray(32, 44));
const { privateKey } = crypto.generateKeyPairSync('ec', { namedCurve: 'P-256' });
let sum = 0;
for (let i = 0; i < 3e5; i++) {
  const x = Math.random() * 9;
  sum += Math.floor(x) + Math.clz32(i) + Math.sin(x) * Math.exp(x) + Math.log(x) + (i % x);
}
console.log(sum, crypto.sign('sha256', cipher.update(data), privateKey).toString('base64'));
console.log(data.toString('latin1').repeat(9).indexOf('zz'), require('node:os').cpus().length);`;

// A replay runs with the recorded settings, so the other processor is had by changing the file.
const FEATURES = [
  ['OPENSSL_ia32cap=~0x1200020200000002:0', 'OPENSSL_ia32cap=~0:~0'],
  ['GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX2,-FMA,-AVX512F,-AVX,-SSE4_2', 'GLIBC_TUNABLES='],
  ['--no-enable-avx', '--enable-avx'],
  ['--no-enable-bmi2', '--enable-bmi2'],
  ['--no-enable-lzcnt', '--enable-lzcnt'],
];

describe('a replay is exact on a processor with', { concurrency: 2 }, () => {
  for (const [name, from, to] of [
    ['more features', 0, 1],
    ['fewer features', 1, 0],
  ]) {
    test(name, async (t) => {
      const settings = FEATURES.map((pair) => pair[from]);
      const argv = ['env', ...settings.slice(0, 2), 'node', ...settings.slice(2), 'main.js'];
      const fill = (folder) => writeFileSync(join(folder, 'main.js'), USES_FEATURES);
      const recorded = await recordProject(t, fill, argv);
      assert.equal(recorded.status, 0, recorded.stderr);
      for (const pair of FEATURES) {
        const altered = await run([
          tool('alter-tape'),
          recorded.file,
          `${recorded.file}2`,
          pair[from],
          pair[to],
        ]);
        assert.equal(altered.status, 0, altered.stderr);
        recorded.file += '2';
      }
      await assertReplays(recorded);
    });
  }
});

test('a terminal replays: colours, its size, raw keys and Ctrl-C', async (t) => {
  const cwd = scratch(t);
  writeFileSync(
    join(cwd, 'main.js'),
    `console.log(process.stdout.columns);
    process.stdout.on('resize', () => {
      console.log('resized to %d', process.stdout.columns);
      process.stdin.setRawMode(true).once('data', (key) => {
        process.stdin.setRawMode(false);
        console.log('key %d', key[0]);
      });
      console.log('raw');
    });
    setInterval(() => {}, 1000);
    require('node:child_process').execSync('stty columns 61', { stdio: 'inherit' });`,
  );
  const command = `stty columns 77; exec "$REPRISE" record -- node main.js`;
  const env = {
    REPRISE,
    SHELL: '/bin/sh',
    TERM: 'xterm-256color',
    CI: undefined,
    NO_COLOR: undefined,
  };
  const terminal = start(t, ['script', '-qec', command, '/dev/null'], { cwd, env });
  await terminal.expect('stdout', /raw/);
  terminal.child.stdin.write('\x03');
  await terminal.expect('stdout', /key 3/);
  terminal.child.stdin.write('\x03');
  assert.equal((await terminal.finish()).status, SIGINT_STATUS);
  const stdout = '\x1b[33m77\x1b[39m\nresized to 61\nraw\nkey 3\n';
  await assertReplays({ file: join(cwd, 'run.reprise'), status: SIGINT_STATUS, stdout });
});

describe('a Node of an unknown version', () => {
  const version = process.versions.node.split('.').map(Number);

  /** Records with a copy of this Node that gives reprise another major version. */
  function recordAs(t, major) {
    const cwd = scratch(t);
    const binary = readFileSync(process.execPath);
    const numbers = Buffer.from(new Uint32Array([...version, 0]).buffer);
    binary.writeUInt32LE(major, binary.lastIndexOf(numbers));
    writeFileSync(join(cwd, 'node'), binary, { mode: 0o755 });
    return reprise(['record', '--', './node', '-p', '6 * 7'], { cwd });
  }
  const skip = Boolean(process.config.variables.node_shared);

  test('is recorded if it passes a trial', { skip }, async (t) => {
    const { status, stdout, stderr } = await recordAs(t, version[0] + 1);
    assert.deepEqual([status, stdout, stderr], [0, '42\n', '']);
  });

  test('runs unrecorded if it fails one', { skip: skip || version[0] > 22 }, async (t) => {
    const { stdout, stderr } = await recordAs(t, version[0] === 20 ? 23 : 21);
    assert.equal(stdout, '42\n');
    assert.match(stderr, /ran unrecorded: .*does not know, and which failed a trial/);
  });
});
