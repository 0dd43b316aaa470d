// Made-up secrets, and copies without them.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { reprise, run, tool } from './command.mjs';

export const made = (seed, size = 32) =>
  createHash('sha512').update(seed).digest('base64').replace(/\W/g, '').slice(0, size);

/** All that the file holds, unpacked. */
export async function contentOf(file) {
  const { status, stdout, stderr } = await run([tool('unpack'), file]);
  assert.equal(status, 0, stderr);
  return stdout;
}

export async function redact(file, ...flags) {
  const copy = `${file}.redacted`;
  return { ...(await reprise(['redact', file, '-o', copy, '--force', ...flags])), copy };
}
