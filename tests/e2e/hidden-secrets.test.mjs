// Secrets that the tape holds only compressed or encrypted, and those that a run makes from others.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import http from 'node:http';
import http2 from 'node:http2';
import https from 'node:https';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import zlib from 'node:zlib';
import { reprise, run } from './support/command.mjs';
import { sourceOf } from './support/java.mjs';
import { makeCertificate } from './support/network.mjs';
import { recordProject, recordSource } from './support/record.mjs';
import { scratch } from './support/scratch.mjs';
import { contentOf, made, redact } from './support/secrets.mjs';
import { leavingToMatrix } from './support/thorough.mjs';

const TOKEN = `ghp_${made('inside', 36)}`;
const STAND_IN = /def_aced\w{32}/;
const SHORT = JSON.stringify({ id: 7, token: TOKEN });

// It does not compress well, so it takes many reads, chunks and records. The token is in its middle.
const noise = (count) =>
  Array.from({ length: count }, (_, i) => createHash('md5').update(`${i}`).digest('hex')).join(' ');
const LONG = `${noise(3000)} ${TOKEN} ${noise(3000)}`;

async function listen(t, server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => {
    server.close();
    server.closeAllConnections?.();
  });
  return server.address().port;
}

const certificate = (t) => makeCertificate(scratch(t));

/** Answers with those bytes, in chunks. */
const answerWith = (bytes, encoding) => (_, response) => {
  if (encoding) response.setHeader('content-encoding', encoding);
  for (let at = 0; at < bytes.length; at += 30_000) response.write(bytes.slice(at, at + 30_000));
  response.end();
};

const recordFetch = (t, url) =>
  recordSource(
    t,
    `fetch('${url}').then((answer) => answer.text()).then((text) => console.log(/\\w+_\\w+/.exec(text)[0]));`,
    { env: { NODE_TLS_REJECT_UNAUTHORIZED: '0', NODE_NO_WARNINGS: '1' } },
  );

/** The copy is exact, and the program sees a stand-in where it saw the token. */
async function assertReplaced({ file, stdout }) {
  assert.ok(stdout.includes(TOKEN), stdout);
  const { status, stderr, copy } = await redact(file);
  assert.equal(status, 0, stderr);
  const replayed = await reprise(['replay', copy]);
  assert.equal(replayed.status, 0, replayed.stderr);
  assert.equal(replayed.stdout.replaceAll(/def\w{37}/g, TOKEN), stdout);
  assert.ok(!replayed.stdout.includes(TOKEN) && !(await contentOf(copy)).includes(TOKEN));
  return copy;
}

async function assertCut({ file, stdout }, reason) {
  assert.ok(stdout.includes(TOKEN), stdout);
  const { status, stderr, copy } = await redact(file);
  assert.match(stderr, reason);
  const replayed = await reprise(['replay', copy]);
  assert.deepEqual([status, replayed.status, replayed.stdout.includes(TOKEN)], [1, 125, false]);
  return copy;
}

describe('a secret is replaced', { concurrency: 2 }, () => {
  const packers = { gzip: zlib.gzipSync, deflate: zlib.deflateSync, br: zlib.brotliCompressSync };
  for (const [encoding, pack] of Object.entries(packers))
    test(`inside ${encoding}`, async (t) => {
      const port = await listen(t, http.createServer(answerWith(pack(SHORT), encoding)));
      await assertReplaced(await recordFetch(t, `http://127.0.0.1:${port}/`));
    });

  const ciphers = [
    'TLS_AES_128_GCM_SHA256',
    'TLS_CHACHA20_POLY1305_SHA256',
    'ECDHE-ECDSA-AES256-GCM-SHA384',
    'ECDHE-ECDSA-CHACHA20-POLY1305',
  ].filter(leavingToMatrix('TLS_AES_128_GCM_SHA256'));
  for (const cipher of ciphers)
    test(`inside TLS with ${cipher}`, async (t) => {
      const maxVersion = cipher.startsWith('TLS') ? 'TLSv1.3' : 'TLSv1.2';
      const options = { ...(await certificate(t)), ciphers: cipher, maxVersion };
      const port = await listen(t, https.createServer(options, answerWith(LONG)));
      await assertReplaced(await recordFetch(t, `https://127.0.0.1:${port}/`));
    });

  test('inside a long gzip, in chunks, inside TLS', async (t) => {
    const answer = answerWith(zlib.gzipSync(LONG, { level: 1 }), 'gzip');
    const port = await listen(t, https.createServer(await certificate(t), answer));
    await assertReplaced(await recordFetch(t, `https://127.0.0.1:${port}/`));
  });

  test('inside a gzip in a gzip that the program read and never unpacked', async (t) => {
    const packed = zlib.gzipSync(Buffer.concat([Buffer.alloc(512), zlib.gzipSync(SHORT)]));
    const fill = (folder) => writeFileSync(join(folder, 'data'), packed);
    const argv = ['node', '-p', `fs.readFileSync('data', 'hex')`];
    const { copy } = await redact((await recordProject(t, fill, argv)).file);
    const bytes = Buffer.from((await reprise(['replay', copy])).stdout, 'hex');
    assert.match(String(zlib.gunzipSync(zlib.gunzipSync(bytes).subarray(512))), STAND_IN);
  });

  test("in Java, inside a jar's entry and inside gzip over TLS", async (t) => {
    const answer = answerWith(zlib.gzipSync(SHORT), 'gzip');
    const port = await listen(t, https.createServer(await certificate(t), answer));
    const cwd = scratch(t);
    writeFileSync(join(cwd, 'app.properties'), `name=shop\nrepository=${TOKEN}\n`);
    assert.equal((await run(['javac', '-d', '.', sourceOf('Fetcher')], { cwd })).status, 0);
    assert.equal(
      (await run(['sh', '-c', 'jar cf app.jar *.class *.properties'], { cwd })).status,
      0,
    );
    const argv = ['java', '-cp', join(cwd, 'app.jar'), 'Fetcher', `https://127.0.0.1:${port}/`];
    const recorded = await recordProject(t, () => {}, argv);
    assert.equal(recorded.stdout, `${TOKEN}\n${SHORT}\n`);
    await assertReplaced(recorded);
  });

  test('in what the program made from it, and sent to its own server', async (t) => {
    const source = `const sign = (text) => require('node:crypto').createHmac('sha256', process.env.SESSION_SECRET).update(text).digest('hex');
      const server = require('node:http').createServer((request, response) => {
        if (request.headers.cookie === 'id=' + sign('me')) return response.end('welcome');
        response.writeHead(401, { 'set-cookie': 'id=' + sign('me') }).end();
      }).listen(0, '127.0.0.1', async () => {
        const url = 'http://127.0.0.1:' + server.address().port;
        const cookie = (await fetch(url)).headers.get('set-cookie');
        console.log(await (await fetch(url, { headers: { cookie } })).text(), cookie);
        server.close().closeAllConnections();
      });`;
    const { file, stdout } = await recordSource(t, source, { env: { SESSION_SECRET: made('s') } });
    const { status, stderr, copy } = await redact(file);
    assert.equal(status, 0, stderr);
    assert.match((await reprise(['replay', copy])).stdout, /^welcome id=\w{64}\n$/);
    assert.ok(!(await contentOf(copy)).includes(stdout.trim().slice(-64)));
  });
});

describe('the copy ends before a secret', { concurrency: 2 }, () => {
  test('in TLS with a cipher that cannot be opened', async (t) => {
    const options = { ...(await certificate(t)), ciphers: 'ECDHE-ECDSA-AES128-SHA256' };
    const port = await listen(
      t,
      https.createServer({ ...options, maxVersion: 'TLSv1.2' }, answerWith(SHORT)),
    );
    await assertCut(
      await recordFetch(t, `https://127.0.0.1:${port}/`),
      /TLS that reprise cannot look into/,
    );
  });

  test('in a header of HTTP/2', async (t) => {
    const server = http2.createServer((_, response) =>
      response.writeHead(200, { next: TOKEN }).end(),
    );
    const source = `const client = require('node:http2').connect('http://127.0.0.1:${await listen(t, server)}');
      client.request().on('response', ({ next }) => console.log(next)).on('end', () => client.close()).resume();`;
    await assertCut(await recordSource(t, source), /compressed data that has no room/);
  });

  test('that the program unpacked from a disguise of its own', async (t) => {
    const disguise = zlib.brotliCompressSync(SHORT).toString('hex');
    const source = `console.log(String(require('node:zlib').brotliDecompressSync(Buffer.from('${disguise}', 'hex'))));`;
    const copy = await assertCut(await recordSource(t, source), /decoded in some way of its own/);
    assert.ok(!(await contentOf(copy)).includes(disguise));
  });
});

test('only the suspects that the run needs are put back, and no sure secret is', async (t) => {
  const env = Object.fromEntries([...'ABCDEFG'].map((letter) => [`SLOT_${letter}`, made(letter)]));
  env.API_TOKEN = made('sure');
  const source = `const { SLOT_B, SLOT_F, API_TOKEN } = process.env, fs = require('node:fs');
    for (const name of [SLOT_F, SLOT_B]) console.log(fs.existsSync(name.toLowerCase()));
    console.log(fs.existsSync(API_TOKEN.toLowerCase()));`;
  const { status, stderr, copy } = await redact((await recordSource(t, source, { env })).file);
  assert.match(stderr, /the run depends on: SLOT_B, SLOT_F in the environment$/m);
  const content = await contentOf(copy);
  assert.deepEqual(
    Object.keys(env).filter((name) => content.includes(env[name])),
    ['SLOT_B', 'SLOT_F'],
  );
  assert.deepEqual([status, (await reprise(['replay', copy])).stdout], [1, 'false\nfalse\n']);
  assert.match((await reprise(['info', copy])).stdout, /^kept: +SLOT_B in the environment$/m);
});

describe('what one recorded process told another', { concurrency: 2 }, () => {
  const API_TOKEN = made('relayed');
  const recordParent = (t, child, parent = 'console.log(String(said))') =>
    recordSource(
      t,
      `const said = require('node:child_process').execFileSync('node', ['-e', ${JSON.stringify(child)}]);
      ${parent}`,
      { env: { API_TOKEN } },
    );

  test('is made again from the stand-in, however many writes it took', async (t) => {
    const { file, stdout } = await recordParent(
      t,
      `for (const letter of Buffer.from(process.env.API_TOKEN))
      fs.writeSync(1, letter.toString(16));`,
    );
    const { status, stderr, copy } = await redact(file);
    assert.equal(status, 0, stderr);
    assert.match(String(Buffer.from((await reprise(['replay', copy])).stdout, 'hex')), /^defaced/);
    assert.ok(!(await contentOf(copy)).includes(stdout.trim().slice(0, 24)));
  });

  test('ends the parent too, if the child cannot say it again', async (t) => {
    const { file, stdout } = await recordParent(
      t,
      `console.log([...Buffer.from(process.env.API_TOKEN)].join())`,
    );
    const { status, stderr, copy } = await redact(file);
    assert.match(stderr, /process 1 ends early: it read what a process below it wrote/);
    assert.deepEqual([status, (await contentOf(copy)).includes(stdout.trim())], [1, false]);
  });
});

test('a secret is replaced in the base64 of a gzip, and in an inline source map', async (t) => {
  const other = `ghp_${made('map', 36)}`;
  const map = btoa(
    JSON.stringify({
      version: 3,
      mappings: '',
      sources: ['a.ts'],
      sourcesContent: [`// ${other}`],
    }),
  );
  const source = `console.log(String(require('node:zlib').gunzipSync(Buffer.from(process.env.APP_CONFIG, 'base64'))));
    //# sourceMappingURL=data:application/json;base64,${map}`;
  const APP_CONFIG = zlib.gzipSync(SHORT).toString('base64');
  const content = await contentOf(
    await assertReplaced(await recordSource(t, source, { env: { APP_CONFIG } })),
  );
  assert.deepEqual([content.includes(APP_CONFIG), content.includes(map)], [false, false]);
});

test('a cookie that a test has for its own server is put back if the test needs it', async (t) => {
  const source = `const server = require('node:http').createServer((request, response) => {
      response.end(/[A-Z]/.test(request.headers.cookie) ? 'welcome' : 'who are you?');
    }).listen(0, '127.0.0.1', async () => {
      const headers = { cookie: 'session=${made('fixture')}' };
      console.log(await (await fetch('http://127.0.0.1:' + server.address().port, { headers })).text());
      server.close().closeAllConnections();
    });`;
  const { status, stderr, copy } = await redact((await recordSource(t, source)).file);
  assert.match(stderr, /the run depends on: cookie/);
  assert.deepEqual([status, (await reprise(['replay', copy])).stdout], [0, 'welcome\n']);
});
