// What `record` remembers, between runs and within one, never changes what it records.
import assert from 'node:assert/strict';
import { chmodSync, chownSync, mkdirSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { REPRISE, reprise, run } from './support/command.mjs';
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
