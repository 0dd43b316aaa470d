import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, run } from '../e2e/support/command.mjs';
import { scratch } from '../e2e/support/scratch.mjs';

/** The path of the package that `./dev package` made with this ending. */
export function made(ending) {
  const folder = join(ROOT, 'build/packages');
  const names = readdirSync(folder).filter((name) => name.endsWith(ending));
  assert.equal(names.length, 1);
  return join(folder, names[0]);
}

/** Resolves to the output of a command that must succeed. */
export async function succeed(argv, options) {
  const { status, stdout, stderr } = await run(argv, options);
  assert.equal(status, 0, `${argv.join(' ')}:\n${stdout}${stderr}`);
  return stdout;
}

/** An empty npm project outside the checkout, with a space and an accent in its path. */
export function project(t) {
  const folder = join(scratch(t), 'my café');
  mkdirSync(folder);
  writeFileSync(join(folder, 'package.json'), '{}');
  return folder;
}

export async function assertHasDocuments(prefix, licences = ['LICENSE', 'LICENSE.devtools']) {
  const page = await succeed(['man', '-M', join(prefix, 'share/man'), 'reprise']);
  assert.match(page, /reprise record/);
  const read = (name) => readFileSync(join(prefix, 'share/doc/reprise', name), 'utf8');
  assert.match(licences.map(read).join(), /^MIT License[^]*The Chromium Authors/);
  assert.match(read('commands.md'), /^# Commands/);
}
