// Asking questions, and reading the answers.
import assert from 'node:assert/strict';
import { reprise } from './command.mjs';

async function answered(args) {
  const { status, stdout, stderr } = await reprise([...args, '--json']);
  assert.equal(status, 0, stderr);
  return stdout;
}

export const ask = async (...args) => JSON.parse(await answered(args));

export const askForLines = async (...args) =>
  (await answered(args))
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));

/** The innermost frame at a point. */
export const frameAt = async (file, point) =>
  (await ask('stack', file, '--at', point)).threads[0].frames[0];

/** The line of `source`, counted from 1, whose comment is `name`. */
export const lineIn = (source, name) =>
  source.split('\n').findIndex((line) => line.endsWith(`// ${name}`)) + 1;
