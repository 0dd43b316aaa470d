// `why` follows a value through a socket, a pipe or a message, to the code that has worked it out.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { ask, lineIn } from './support/questions.mjs';
import { recordSource } from './support/record.mjs';
import { shared } from './support/shared.mjs';

const SOURCE = `const assert = require('node:assert');
const { execFileSync, fork } = require('node:child_process');
const { once } = require('node:events');
const http = require('node:http');
const { Worker, isMainThread, parentPort, workerData } = require('node:worker_threads');

function serve(request, response) {
  const cents = Number(request.url.slice(1)) * 0.004; // server
  response.write(JSON.stringify({ cents }));
  setImmediate(() => response.end());
}
async function listen() {
  const server = http.createServer(serve).listen(0, '127.0.0.1').unref();
  await once(server, 'listening');
  return server.address().port;
}
async function quote(port, grams) {
  const [response] = await once(http.get({ host: '127.0.0.1', port, path: '/' + grams, agent: false }), 'response');
  const [body] = await once(response.setEncoding('utf8'), 'data');
  return JSON.parse(body).cents;
}

if (!isMainThread) {
  const cents = workerData * 0.007; // worker
  parentPort.postMessage({ cents });
} else if (process.argv[2] === 'serve') {
  process.on('message', () => {});
  listen().then((port) => process.send(port));
} else if (process.argv[2]) {
  const cents = process.argv[2] * 0.006; // pipe
  console.log(JSON.stringify({ cents }));
} else {
  const { test } = require('node:test');
  test('own server', async () => assert.equal(await quote(await listen(), 2000), 800));
  test('server in a child', async () => {
    const child = fork(__filename, ['serve']);
    const [port] = await once(child, 'message');
    const cents = await quote(port, 3000);
    child.disconnect();
    assert.equal(cents, 1200);
  });
  test('pipe', () => {
    const { cents } = JSON.parse(execFileSync(process.execPath, [__filename, '4000'], { encoding: 'utf8' }));
    assert.equal(cents, 2400);
  });
  test('Worker', async () => {
    const [message] = await once(new Worker(__filename, { workerData: 5000 }), 'message');
    assert.equal(message.cents, 3500);
  });
}
`;

for (const [name, mark, owner] of [
  ['own server', 'server', /^1\.0\./],
  ['server in a child', 'server', /^2\.0\./],
  ['pipe', 'pipe', /^3\.0\./],
  ['Worker', 'worker', /^1\.[1-9]/],
]) {
  test(`the chain goes on in the sender: ${name}`, async () => {
    const { file } = await shared('crossings', (parent) => recordSource(null, SOURCE, { parent }));
    const chain = await ask('why', file, '--test', name);
    const step = chain.steps.find(({ line }) => line === lineIn(SOURCE, mark));
    assert.match(step?.point ?? '', owner, JSON.stringify(chain, null, 1));
    assert.equal(chain.steps[chain.cause - 1], step);
  });
}
