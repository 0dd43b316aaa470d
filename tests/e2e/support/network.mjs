// What the tests of `network` share.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { run } from './command.mjs';
import { frameAt, lineIn } from './questions.mjs';

export const PROGRAMS = join(import.meta.dirname, '../network');

/** Writes the files `key` and `cert` for 127.0.0.1 into the folder, and resolves to their content. */
export async function makeCertificate(cwd) {
  const words =
    `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key -out cert
    -subj /CN=test -addext subjectAltName=IP:127.0.0.1`.split(/\s+/);
  assert.equal((await run(['openssl', ...words], { cwd })).status, 0);
  return { key: readFileSync(join(cwd, 'key')), cert: readFileSync(join(cwd, 'cert')) };
}

export const lineOf = (program, mark) =>
  lineIn(readFileSync(join(PROGRAMS, program), 'utf8'), mark);

/** Those of one side whose URL has that path. */
export const exchangesAt = (exchanges, path, side = 'client') =>
  exchanges.filter((each) => each.side === side && new URL(each.url).pathname === path);

export function assertCalledAt({ call, guessed }, program, mark) {
  assert.deepEqual(
    [basename(call.url), call.line, guessed],
    [program, lineOf(program, mark), false],
    mark,
  );
}

export async function assertOpensAt(file, { point }, program, mark) {
  const { url, line } = await frameAt(file, point);
  assert.deepEqual([basename(url), line], [program, lineOf(program, mark)], mark);
}
