// What `record` remembers, between runs and within one, never changes what it records.
import assert from 'node:assert/strict';
import {
  truncateSync,
  utimesSync,
  chmodSync,
  chownSync,
  mkdirSync,
  readFileSync,
  readdirSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { REPRISE, reprise, run } from './support/command.mjs';
import { compileAddon } from './support/compile.mjs';
import { assertReplays, recordSource } from './support/record.mjs';
import { scratch } from './support/scratch.mjs';

async function recordWith(t, XDG_CACHE_HOME) {
  const env = { XDG_CACHE_HOME };
  await assertReplays(await recordSource(t, 'console.log(Math.random())', { env }));
}

test('the cache is filled once, and mended when it is damaged', async (t) => {
  const base = scratch(t);
  const paths = () => readdirSync(join(base, 'reprise')).map((name) => join(base, 'reprise', name));
  await recordWith(t, base);
  const filled = paths().map((path) => readFileSync(path));
  assert.ok(filled.length > 2);
  await recordWith(t, base);
  paths().forEach((path, i) =>
    writeFileSync(path, filled[i].toReversed().subarray(i % 2 ? 0 : -3)),
  );
  await recordWith(t, base);
  assert.deepEqual(
    paths().map((path) => readFileSync(path).length),
    filled.map(({ length }) => length),
  );
});

test('a large addon is cached by its content, and the oldest entry makes room', async (t) => {
  const addon = await compileAddon(
    t,
    `#include <node_api.h>
    const volatile char table[2 << 20] = {[1500000] = 7};
    NAPI_MODULE_INIT() { napi_create_int32(env, table[1500000], &exports); return exports; }`,
  );
  const env = { XDG_CACHE_HOME: scratch(t) };
  const folder = join(env.XDG_CACHE_HOME, 'reprise');
  const source = `const fs = require('node:fs');
    fs.copyFileSync(${JSON.stringify(addon)}, 'copy.node');
    console.log(require('./copy.node'));
    fs.rmSync('copy.node');`;
  await recordSource(t, '', { env });
  const before = readdirSync(folder);
  writeFileSync(join(folder, 'old'), '');
  truncateSync(join(folder, 'old'), 2 ** 29);
  utimesSync(join(folder, 'old'), new Date(Date.now() - 6e5), new Date(Date.now() - 6e5));
  for (let run = 0; run < 2; run++) {
    const recorded = await recordSource(t, source, { env });
    assert.equal(recorded.stdout, '7\n');
    await assertReplays(recorded);
    const added = readdirSync(folder).filter((name) => !before.includes(name));
    assert.match(added.join(), /^[\da-f]{32}$/);
  }
});

test('a cache that others may write to, or that cannot be made, is not used', async (t) => {
  const folder = join(scratch(t), 'reprise');
  mkdirSync(folder);
  chmodSync(folder, 0o777);
  await recordWith(t, join(folder, '..'));
  assert.deepEqual(readdirSync(folder), []);
  await recordWith(t, '/dev/null');
});

test("nothing is made in another user's home", { skip: process.getuid() !== 0 }, async (t) => {
  const home = scratch(t);
  chownSync(home, 65534, 65534);
  await recordWith(t, join(home, '.cache'));
  assert.deepEqual(readdirSync(home), []);
});

test('a descriptor that was a plain file can become the output', async (t) => {
  const source = `for (const path of ['plain', '/dev/stdout']) {
    const descriptor = fs.openSync(path, 'w');
    fs.writeSync(descriptor, path);
    fs.closeSync(descriptor);
  }`;
  const argv = [REPRISE, 'record', '--', 'node', '-e', source];
  const cwd = scratch(t);
  await run(['sh', '-c', '"$@" | cat', '-', ...argv], { cwd });
  assert.equal((await reprise(['replay', 'run.reprise'], { cwd })).stdout, '/dev/stdout');
});
