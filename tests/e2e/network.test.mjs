// `reprise network` on Node. One program makes and serves an exchange of each kind.
import assert from 'node:assert/strict';
import { chmodSync, cpSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { reprise } from './support/command.mjs';
import {
  PROGRAMS,
  assertCalledAt,
  assertOpensAt,
  exchangesAt,
  lineOf,
  makeCertificate,
} from './support/network.mjs';
import { askForLines } from './support/questions.mjs';
import { recordProject } from './support/record.mjs';
import { scratch } from './support/scratch.mjs';

const PROGRAM = 'exchanges.js';

async function fill(folder) {
  for (const name of [PROGRAM, 'worker.js']) cpSync(join(PROGRAMS, name), join(folder, name));
  cpSync(join(PROGRAMS, 'library.js'), join(folder, 'node_modules/library.js'));
  await makeCertificate(folder);
}

test('network', async (t) => {
  const { file, status, stderr } = await recordProject(t, fill, ['node', PROGRAM]);
  assert.equal(status, 0, stderr);
  const har = join(scratch(t), 'run.har');
  chmodSync(file, 0o640);
  const all = await askForLines('network', file, '--har', har);
  const at = (path, side) => exchangesAt(all, path, side)[0];

  await t.test('gives each side the same messages', () => {
    const expected = [
      ['/post', 'POST', 200, 'pears', '/post?a=b%20c pears'],
      ['/head', 'HEAD', 200, '', ''],
      ['/moved', 'GET', 302, '', ''],
      ['/gzip', 'GET', 200, '', 'zip'],
      ['/padded', 'GET', 200, '', 'pad'],
      ['/br', 'GET', 200, '', 'brot'],
      ['/binary', 'GET', 200, '', 'AP8B'],
      ['/empty', 'GET', 204, '', ''],
      ['/hints', 'GET', 200, '', 'late'],
      ['/chunks', 'GET', 200, '', 'one two'],
      ['/odd', 'ODD', 400, '', ''],
      ['/p1', 'GET', 200, '', '/p1 '],
      ['/p2', 'GET', 200, '', '/p2 '],
      ['/chat', 'GET', 101, '', ''],
      ['/unix', 'GET', 200, '', '/unix '],
      ['/worker', 'GET', 200, '', '/worker '],
      ['/tls12', 'GET', 200, '', '/tls12 '],
      ['/tls13', 'GET', 200, '', '/tls13 '],
      ['/unsized', 'GET', 200, '', 'all'],
      ['/tunnel', 'GET', 200, '', '/tunnel '],
      ['/h2', 'PUT', 200, 'plums', '/h2 plums'],
    ];
    for (const side of ['client', 'server']) {
      for (const [path, ...parts] of expected) {
        const { method, status, requestBody, responseBody, failure } = at(path, side);
        assert.deepEqual([method, status, requestBody, responseBody], parts, `${side} ${path}`);
        assert.equal(failure, null);
      }
    }
    assert.equal(at('/binary').responseBodyEncoding, 'base64');
    assert.deepEqual(at('/hints').interimStatuses, [103]);
    assert.deepEqual(at('/chunks').responseTrailers, [{ name: 'sum', value: '7' }]);
    assert.deepEqual([at('/h2').version, new URL(at('/h2').url).protocol], ['HTTP/2', 'https:']);
    assert.match(at('/unix').address, /^@exchanges-\d+$/);
    assert.deepEqual([at('/bomb').responseBody.length, at('/bomb').responseBodyCut], [65536, true]);
  });

  await t.test('says why an exchange failed', () => {
    for (const path of ['/refused-fetch', '/refused-get']) {
      assert.deepEqual([at(path).status, at(path).errorCode], [null, 'ECONNREFUSED']);
      assert.match(at(path).failure, /^the connection was refused/);
    }
    assert.match(at('/distrusted').failure, /never sent; Error: self.signed certificate/);
    assert.equal(at('/cut').responseBody, 'half');
    assert.match(at('/cut').failure, /^the server closed the connection before the response ended/);
    assert.match(at('/half').failure, /^the server closed/);
    assert.match(at('/half', 'server').failure, /^the client and then the server closed/);
    assert.deepEqual(
      exchangesAt(all, '/never').map(({ failure }) => failure),
      ['the client reset the stream with CANCEL', 'the process ended before a response came'],
    );
  });

  await t.test("names the user's call, and its point opens there", async () => {
    const [first, second] = exchangesAt(all, '/same');
    const [one, other] = exchangesAt(all, '/twin');
    const calls = {
      ...{ first, second, one, other, moved: at('/there'), later: at('/later'), lazy: at('/lazy') },
      ...{ tunnel: at('/tunnel'), h2: at('/h2'), never: exchangesAt(all, '/never')[1] },
      ...{ refusedFetch: at('/refused-fetch'), refusedGet: at('/refused-get') },
    };
    for (const [mark, exchange] of Object.entries(calls)) assertCalledAt(exchange, PROGRAM, mark);
    assertCalledAt(at('/worker'), 'worker.js', 'worker');
    assert.equal(at('/p2', 'server').call.line, lineOf(PROGRAM, 'handling') - 1);
    assert.deepEqual([at('/p1').call, at('/p1').guessed], [null, true]);
    const { call, guessed } = at('/returned');
    assert.deepEqual([call.line, guessed], [lineOf(PROGRAM, 'returned'), true]);
    await assertOpensAt(file, calls.lazy, PROGRAM, 'lazy');
    await assertOpensAt(file, at('/h2', 'server'), PROGRAM, 'handling');
  });

  await t.test('filters the list, and shows one exchange in full', async () => {
    const filters = ['--failed', '--side', 'client', '--grep', '^(ODD|GET .*/(cut|there))'];
    const lines = (await reprise(['network', file, ...filters])).stdout.trimEnd().split('\n');
    assert.equal(lines.length, 2);
    assert.match(
      lines[0],
      /^ +\d+ {2}client {2}400 +[\d.]+ ms {2}ODD http:\S+ {2}exchanges.js:\d+/,
    );
    const { stdout } = await reprise(['network', file, at('/control').id]);
    assert.match(
      stdout,
      /\n> GET http:\S+ HTTP\/1.1\n> host: [^]*\n< 200 OK\n[^]*\n\n\\x1b\[2Jé\n$/,
    );
    const wrong = await reprise(['network', file, 'first']);
    assert.deepEqual([wrong.status, /is no exchange/.test(wrong.stderr)], [125, true]);
  });

  await t.test("writes HAR, with the recording's permissions", () => {
    assert.equal(statSync(har).mode & 0o777, 0o640);
    const { version, entries } = JSON.parse(readFileSync(har, 'utf8')).log;
    const entry = (path) => entries[all.indexOf(at(path))];
    assert.deepEqual([version, entries.length], ['1.2', all.length]);
    assert.deepEqual(entry('/post').request.queryString, [{ name: 'a', value: 'b c' }]);
    assert.equal(entry('/post').request.postData.text, 'pears');
    assert.equal(entry('/moved').response.redirectURL, '/there');
    assert.equal(entry('/binary').response.content.encoding, 'base64');
    assert.equal(entry('/bomb').response.content.text.length, 16 << 20);
    assert.equal(entry('/refused-get').response.status, 0);
    for (const { time, timings, startedDateTime } of entries) {
      assert.ok(Math.abs(Object.values(timings).reduce((a, b) => a + b) - time) < 0.001);
      assert.ok(Math.abs(Date.now() - Date.parse(startedDateTime)) < 3_600_000);
    }
  });
});
