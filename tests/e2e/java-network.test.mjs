// `reprise network` on the JDK's clients and its server.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { cpSync } from 'node:fs';
import http2 from 'node:http2';
import { join } from 'node:path';
import { test } from 'node:test';
import { run } from './support/command.mjs';
import { JAVAC } from './support/java.mjs';
import {
  PROGRAMS,
  assertCalledAt,
  assertOpensAt,
  exchangesAt,
  makeCertificate,
} from './support/network.mjs';
import { askForLines } from './support/questions.mjs';
import { recordProject } from './support/record.mjs';
import { scratch } from './support/scratch.mjs';

const PROGRAM = 'Exchanges.java';

async function serveSecurely(t, folder) {
  const options = { ...(await makeCertificate(folder)), allowHTTP1: true };
  const server = http2.createSecureServer(options, async (request, response) =>
    response.end(`${request.url} ${Buffer.concat(await request.toArray())}`),
  );
  server.on('sessionError', () => {});
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close());
  return `https://127.0.0.1:${server.address().port}`;
}

test("network lists the exchanges of the JDK's clients and server", async (t) => {
  const keys = scratch(t);
  const url = await serveSecurely(t, keys);
  async function fill(cwd) {
    cpSync(join(keys, 'cert'), join(cwd, 'cert'));
    cpSync(join(PROGRAMS, PROGRAM), join(cwd, PROGRAM));
    assert.equal((await run([...JAVAC, PROGRAM], { cwd })).stderr, '');
  }
  const argv = ['java', '-XX:TieredStopAtLevel=1', '-cp', '.', 'Exchanges', url];
  const { file, status, stderr } = await recordProject(t, fill, argv);
  assert.equal(status, 0, stderr);
  const all = await askForLines('network', file);
  const at = (path, side) => exchangesAt(all, path, side)[0];

  const expected = [
    ['/old', 'old', 'POST', 'HTTP/1.1', 200, 'pears', '/old pears'],
    ['/again', 'again', 'GET', 'HTTP/1.1', 200, '', '/again '],
    ['/moved', 'moved', 'GET', 'HTTP/1.1', 302, '', ''],
    ['/there', 'moved', 'GET', 'HTTP/1.1', 200, '', '/there '],
    ['/h2', 'h2', 'PUT', 'HTTP/2', 200, 'plums', '/h2 plums'],
    ['/tls', 'tls', 'GET', 'HTTP/1.1', 200, '', '/tls '],
    ['/refused', 'refused', 'GET', '', null, null, null],
  ];
  for (const [path, mark, ...parts] of expected) {
    const { method, version, status, requestBody, responseBody } = at(path);
    assert.deepEqual([method, version, status, requestBody, responseBody], parts, path);
    assertCalledAt(at(path), PROGRAM, mark);
  }
  assert.equal(at('/refused').errorCode, 'ECONNREFUSED');
  assertCalledAt(at('/never'), PROGRAM, 'never');
  assert.match(at('/never').failure, /timed out/);
  assert.equal(at('/old', 'server').requestBody, 'pears');
  assertCalledAt(at('/again', 'server'), PROGRAM, 'handling');
  await assertOpensAt(file, at('/again'), PROGRAM, 'again');
  await assertOpensAt(file, at('/old', 'server'), PROGRAM, 'handling');
});
