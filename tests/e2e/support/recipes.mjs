// What the tests of the recipes for CI share.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { REPRISE, reprise } from './command.mjs';

export const SECRET = randomBytes(16).toString('hex');
export const FAILS = `console.log('the token is', process.env.DEPLOY_TOKEN);
console.log('for', process.env.CUSTOMER, 'with', process.env.FIXTURE_KEY);
throw new Error('out of stock');`;
export const HANGS = `console.log('waiting with', process.env.DEPLOY_TOKEN); setInterval(() => {}, 100);`;

/** Resolves to its replay. A tape is compressed, so the file's bytes alone prove little. */
export async function assertRedacted(file, printed, spared = []) {
  const replayed = await reprise(['replay', file]);
  assert.match(replayed.stdout, printed, replayed.stderr);
  assert.ok(!replayed.stdout.includes(SECRET), 'the replay prints the secret');
  assert.ok(!readFileSync(file).includes(SECRET), 'the file holds the secret');
  assert.deepEqual(JSON.parse((await reprise(['info', '--json', file])).stdout).secrets, spared);
  return replayed;
}

export function writeScript(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `#!/bin/sh\n${text}\n`, { mode: 0o755 });
}

/** Writes a reprise in which one command, such as `redact` or `--version`, fails. */
export function writeBrokenReprise(path, command) {
  writeScript(path, `[ "$1" != ${command} ] || exit 125\nexec '${REPRISE}' "$@"`);
}
