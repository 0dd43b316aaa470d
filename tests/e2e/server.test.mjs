// The network side of `reprise debug`: discovery, the guards, the limits and bad addresses.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { get } from 'node:http';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { connect } from './support/cdp.mjs';
import { PATIENCE_MS, REPRISE, reprise, run, start } from './support/command.mjs';
import { recordJava } from './support/java.mjs';
import { recordSource } from './support/record.mjs';
import { serve } from './support/server.mjs';

const CLIENT_LIMIT = 16;
const MESSAGE_LIMIT = 32 << 20;

const patiently = () => ({ signal: AbortSignal.timeout(PATIENCE_MS) });

async function request({ host }, path, headers) {
  const [response] = await once(get(`http://${host}${path}`, { headers }), 'response', patiently());
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

async function discover(server, path, headers) {
  const response = await request(server, path, headers);
  assert.equal(response.status, 200);
  assert.match(response.headers['content-type'], /^application\/json/);
  return JSON.parse(response.body);
}

/** The local addresses that listen on `port`, in the kernel's hexadecimal notation. */
function listeningAddresses(port) {
  const hex = Number(port).toString(16).toUpperCase().padStart(4, '0');
  const listening = new RegExp(`(\\w+):${hex} 0+:0000 0A`, 'g');
  const tables = ['tcp', 'tcp6']
    .map((name) => `/proc/net/${name}`)
    .filter(existsSync)
    .map((path) => readFileSync(path, 'utf8'));
  return Array.from(tables.join('').matchAll(listening), ([, address]) => address);
}

test('the debug server', async (t) => {
  const { file } = await recordSource(t, 'console.log(1);');
  const server = await serve(t, file);

  await t.test('listens on loopback alone', () => {
    assert.equal(server.host, `127.0.0.1:${server.port}`);
    assert.deepEqual(listeningAddresses(server.port), ['0100007F']);
  });

  await t.test('lists its target as Node does', async () => {
    const targets = await discover(server, '/json/list');
    assert.deepEqual(await discover(server, '/json'), targets);
    assert.equal(targets.length, 1);
    const [{ id, type, webSocketDebuggerUrl, devtoolsFrontendUrl }] = targets;
    assert.equal(type, 'node');
    assert.equal(webSocketDebuggerUrl, server.url);
    assert.ok(devtoolsFrontendUrl.endsWith(`&ws=${server.host}/${id}`), devtoolsFrontendUrl);
  });

  await t.test('gives its version', async () => {
    const version = await discover(server, '/json/version');
    assert.equal(version['Protocol-Version'], '1.1');
    assert.match(version.Browser, /\S/);
  });

  await t.test('links to the Host that was asked, with its own port if that has none', async () => {
    const hosts = { '[::1]:1234': '[::1]:1234', localhost: `localhost:${server.port}` };
    for (const [host, linked] of Object.entries(hosts)) {
      const [target] = await discover(server, '/json', { host });
      assert.equal(new URL(target.webSocketDebuggerUrl).host, linked);
    }
  });

  await t.test('has a new id each time, and no other path', async (t) => {
    const { pathname } = new URL((await serve(t, file)).url);
    assert.match(pathname, /^\/[0-9a-f-]{36}$/);
    for (const url of [`ws://${server.host}${pathname}`, `ws://${server.host}`, `${server.url}0`]) {
      await assert.rejects(connect(t, url), /404/, url);
    }
    assert.equal((await request(server, '/jsonp')).status, 404);
  });

  await t.test('refuses a Host that is a name', async (t) => {
    const names = ['a.example', 'localhost.example', '127.0.0.1.example:80', 'a'.repeat(2000)];
    for (const host of names) {
      assert.equal((await request(server, '/json', { host })).status, 400, host);
      await assert.rejects(connect(t, server.url, { headers: { host } }), /400/, host);
    }
  });

  await t.test('refuses a WebSocket from a foreign origin', async (t) => {
    const long = `http://${'a'.repeat(2000)}.example`;
    for (const origin of ['https://a.example', 'http://127.0.0.1:1', 'null', long]) {
      await assert.rejects(connect(t, server.url, { origin }), /403/, origin);
    }
  });

  for (const origin of [undefined, 'devtools://devtools', `http://${server.host}`]) {
    await t.test(`answers a WebSocket from ${origin ?? 'no origin'}`, async (t) => {
      const client = await connect(t, server.url, { origin });
      await client.begin();
      assert.equal(client.line, 1);
    });
  }

  await t.test('carries messages of megabytes both ways', async (t) => {
    const client = await connect(t, server.url);
    await client.begin();
    const long = 'aé€'.repeat(500_000);
    assert.ok((await client.evaluate(`'${long}'`)) === long);
  });

  await t.test('disconnects a client whose message is too large, and serves on', async (t) => {
    const { socket } = await connect(t, server.url);
    socket.send('x'.repeat(MESSAGE_LIMIT + 1));
    const [code] = await once(socket, 'close', patiently());
    assert.equal(code, 1009);
    assert.equal((await request(server, '/json')).status, 200);
  });

  await t.test('refuses one client too many', async (t) => {
    const { url } = await serve(t, file);
    for (let count = 0; count < CLIENT_LIMIT; count++) await connect(t, url);
    await assert.rejects(connect(t, url), /503/);
  });

  await t.test('names a port that is in use', async () => {
    const { status, stderr } = await reprise(['debug', file, '--port', server.port]);
    assert.equal(status, 125);
    assert.match(stderr, new RegExp(`^reprise: port ${server.port} .* in use.* --port.*\n$`));
  });
});

/** Greets a port as the user `uid`, and gives the first bytes of the answer. */
async function greetAs(uid, host, port, greeting) {
  const client = `process.setuid(${uid});
    const socket = require('net').connect(${port}, '${host}').on('error', () => {});
    socket.once('data', (data) => (process.stdout.write(data.subarray(0, 12)), socket.destroy()));
    socket.write(${JSON.stringify(greeting)});`;
  return (await run(['node', '-e', client])).stdout;
}

const SOMEONE = 4321;
const AS_ROOT = { skip: process.getuid() !== 0 && 'only root can act as a second user' };
const LIST_TARGETS = 'GET /json/list HTTP/1.1\r\nHost: localhost\r\n\r\n';
const INITIALIZE = '{"seq":1,"type":"request","command":"initialize","arguments":{}}';

for (const host of ['127.0.0.1', '::1']) {
  const hasHost = host !== '::1' || existsSync('/proc/net/if_inet6');
  const options = hasHost ? AS_ROOT : { skip: 'this machine has no IPv6' };
  test(`on ${host}, each port answers only the user who started it`, options, async (t) => {
    const { file } = await recordJava(t, 'Parent', ['Parent', 'true']);
    const server = await serve(t, file, ['--host', host, '--at', 'start']);
    for (const [port, greeting, answer] of [
      [server.port, LIST_TARGETS, 'HTTP/1.1 200'],
      [server.dapPort, `Content-Length: ${INITIALIZE.length}\r\n\r\n${INITIALIZE}`, 'Content-Leng'],
      [server.jdwpPort, 'JDWP-Handshake', 'JDWP-Handsha'],
    ]) {
      assert.equal(await greetAs(SOMEONE, host, port, greeting), '');
      await server.command.expect('stderr', RegExp(`refused .*:${port} from user ${SOMEONE};`));
      assert.equal(await greetAs(0, host, port, greeting), answer);
    }
    assert.doesNotMatch(server.command.stderr, /not a loopback address/);
  });
}

// In a network of its own, where 0.0.0.0 reaches nobody else.
const canIsolate = (await run(['unshare', '-rn', 'true'])).status === 0;

test(
  'on an address that is not loopback, it says what that opens',
  { skip: !canIsolate && 'it needs a network namespace' },
  async (t) => {
    const { file } = await recordSource(t, '');
    const server = start(t, ['unshare', '-rn', REPRISE, 'debug', file, '--host', '0.0.0.0']);
    await server.expect('stderr', /whoever can reach them can read all[^]*ws:\/\/0\.0\.0\.0:9229/);
  },
);
