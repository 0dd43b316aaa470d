// What `push` removes before it sends. library.test.mjs has the sending itself.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { after, test } from 'node:test';
import { reprise } from './support/command.mjs';
import { idOf, push, serveLibrary } from './support/library.mjs';
import { FAILS, SECRET, assertRedacted } from './support/recipes.mjs';
import { recordSource } from './support/record.mjs';
import { scratch } from './support/scratch.mjs';

const env = { DEPLOY_TOKEN: SECRET, CUSTOMER: 'Jones and Sons', FIXTURE_KEY: 'made-up-for-test-1' };
const { file } = await recordSource({ after }, FAILS, { env });
const original = readFileSync(file);

/** Resolves to the result of `run`, with `stored`, the path of what the library then has. */
async function pushed(library, path, args = [], options = {}) {
  const result = await push([path, library.url, ...args], options);
  assert.equal(result.status, 0, result.stderr);
  return { ...result, stored: library.pathOf(idOf(result.stdout)) };
}

test('push sends a redacted copy, the same each time, and leaves nothing behind', async (t) => {
  const library = await serveLibrary(t);
  const cwd = scratch(t);
  const { stdout, stderr, stored } = await pushed(library, file, [], { cwd, env: { TMPDIR: cwd } });
  assert.match(stderr, /stand-ins for .*DEPLOY_TOKEN/);
  await assertRedacted(stored, /for Jones and Sons/);
  assert.equal((await pushed(library, file, [], { cwd })).stdout, stdout);
  assert.deepEqual([readdirSync(cwd), readdirSync(dirname(file))], [[], ['run.reprise']]);
  assert.ok(original.equals(readFileSync(file)));
});

test('push takes --env and --except, and --as-is', async (t) => {
  const library = await serveLibrary(t);
  const { stored } = await pushed(library, file, ['--env', 'CUSTOMER', '--except', 'FIXTURE_KEY']);
  const { stdout } = await reprise(['replay', stored]);
  assert.deepEqual(
    Object.values(env).filter((value) => stdout.includes(value)),
    [env.FIXTURE_KEY],
  );
  assert.ok(original.equals(readFileSync((await pushed(library, file, ['--as-is'])).stored)));
  const both = await push([file, library.url, '--as-is', '--env', 'CUSTOMER']);
  assert.match(both.stderr, /cannot be combined/);
});

test('a redacted file goes unchanged, also once it is packed, unless --env asks for more', async (t) => {
  const library = await serveLibrary(t);
  const copy = join(scratch(t), 'copy.reprise');
  assert.equal((await reprise(['redact', file, '-o', copy])).status, 0);
  const { stored } = await pushed(library, copy, ['--env', 'CUSTOMER']);
  assert.doesNotMatch((await assertRedacted(stored, /^the token is/)).stdout, /Jones/);

  assert.equal((await reprise(['pack', copy])).status, 0);
  const again = await pushed(library, copy);
  assert.equal(again.stderr, '');
  assert.ok(readFileSync(copy).equals(readFileSync(again.stored)));
});

test('a copy that ends early is sent with a warning', async (t) => {
  const source = `console.log('begun');
    const hash = require('crypto').createHash('sha1').update(process.env.DEPLOY_TOKEN).digest();
    if (hash.equals(Buffer.from([${[...createHash('sha1').update(SECRET).digest()]}])))
      require('fs').statSync('.');`;
  const recorded = await recordSource(t, source, { env });
  const { stderr, stored } = await pushed(await serveLibrary(t), recorded.file);
  assert.match(stderr, /warning: the copy that is pushed replays only in part/);
  await assertRedacted(stored, /^begun/);
});

test('if redacting fails, nothing is sent or left', async (t) => {
  const library = await serveLibrary(t);
  const cwd = scratch(t);
  const damaged = Buffer.from(original);
  for (let at = 0; (at = damaged.indexOf('\x7fELF', at)) >= 0;) damaged[at] = 0;
  writeFileSync(join(cwd, 'run'), damaged);
  const { status, stderr } = await push(['run', library.url], { cwd, env: { TMPDIR: cwd } });
  assert.equal(status, 125);
  assert.match(stderr, /run is damaged.*\n.*nothing was sent/);
  assert.deepEqual([await library.list(), readdirSync(cwd)], [[], ['run']]);
  assert.ok(damaged.equals(readFileSync(join(cwd, 'run'))));
});
