// Keys for encrypted recordings.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { run } from './command.mjs';
import { scratch } from './scratch.mjs';

async function output(argv) {
  const { status, stdout, stderr } = await run(argv);
  assert.equal(status, 0, stderr);
  return stdout.trim();
}

/** Resolves to `{ identity, recipient, recipientsFile }`. `kind` is age or ssh. */
export async function makeKey(t, kind = 'age') {
  const identity = join(scratch(t), 'my key');
  const recipientsFile = `${identity}.pub`;
  if (kind === 'ssh') {
    await output(['ssh-keygen', '-t', 'ed25519', '-N', '', '-C', 'a $(comment)', '-f', identity]);
  } else {
    await output(['age-keygen', '-o', identity]);
    writeFileSync(recipientsFile, await output(['age-keygen', '-y', identity]));
  }
  return { identity, recipient: readFileSync(recipientsFile, 'utf8').trim(), recipientsFile };
}

/** Decrypts with age itself, and resolves to the path of the plain file. */
export async function decrypt(t, file, { identity }) {
  const plain = join(scratch(t), 'plain.reprise');
  await output(['age', '--decrypt', '-i', identity, '-o', plain, file]);
  return plain;
}
