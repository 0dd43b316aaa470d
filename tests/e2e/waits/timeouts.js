// Each test runs out of time in a way of its own. The comments mark what `why` must name.
const { EventEmitter, once } = require('node:events');
const http = require('node:http');
const { test } = require('node:test');
const { setTimeout: sleep } = require('node:timers/promises');

const LIMIT = { timeout: 30 };
const alive = setInterval(() => {}, 1000);
test.after(() => clearInterval(alive));

class Queue {
  pending = 0;
  waiters = [];

  drained() {
    return new Promise((resolve) => this.waiters.push(resolve)); // made: branch
  }

  async run(job) {
    this.pending += 2; // behind: branch
    await job();
    this.finish();
  }

  finish() {
    this.pending--;
    const isIdle = this.pending === 0;
    if (!isIdle) return; // cause: branch
    for (const waiter of this.waiters) waiter();
  }
}

test('branch', LIMIT, async () => {
  const queue = new Queue();
  await Promise.all([queue.run(async () => {}), queue.drained()]); // wait: branch
});

function load(text) {
  return new Promise((resolve) => {
    setImmediate(() => {
      try {
        const settings = JSON.parse(text); // cause: swallowed
        resolve(settings);
      } catch {
        // It is lost.
      }
    });
  });
}

async function start() {
  const settings = await load('{');
  return settings.port;
}

test('swallowed', LIMIT, async () => {
  await start(); // wait: swallowed
});

test('early', LIMIT, async () => {
  const pool = new EventEmitter();
  pool.emit('ready'); // cause: early
  await once(pool, 'ready'); // wait: early
});

test('unemitted', LIMIT, async () => {
  const job = new EventEmitter();
  const report = (errors) => {
    if (errors > 0) return; // cause: unemitted
    job.emit('done');
  };
  setImmediate(() => report(1));
  await new Promise((resolve) => job.once('done', resolve)); // wait: unemitted
});

test('removed', LIMIT, async () => {
  const bus = new EventEmitter();
  const ready = new Promise((resolve) => bus.on('ready', resolve));
  bus.removeAllListeners('ready'); // cause: removed
  bus.emit('ready');
  await ready; // wait: removed
});

function admit(age, resolve) {
  // prettier-ignore
  if (age >= 18) { // cause: otherwise
    age.toString();
  } else {
    return;
  }
  resolve();
}

test('otherwise', LIMIT, async () => {
  await new Promise((resolve) => admit(17, resolve)); // wait: otherwise
});

test('long', LIMIT, async () => {
  const delay = 60_000; // behind: long
  await sleep(delay, null, { ref: false }); // wait: long // cause: long
});

test('cleared', LIMIT, async () => {
  let timer;
  const fired = new Promise((resolve) => {
    timer = setTimeout(resolve, 1);
  });
  clearTimeout(timer); // cause: cleared
  await fired; // wait: cleared
});

test('callback', LIMIT, (t, done) => /* wait: callback */ {
  const fetchRows = (callback) => setImmediate(() => callback([]));
  fetchRows((rows) => {
    if (rows.length) done(); // cause: callback
  });
});

test('polling', { timeout: 100 }, async (t) => {
  const state = { isReady: false };
  while (!state.isReady && !t.signal.aborted) await sleep(1); // wait: polling // cause: polling
});

test('unanswered', { timeout: 500 }, async (t) => {
  const server = http.createServer((request, response) => {
    if (request.url === '/orders') response.end('[]'); // cause: unanswered
  });
  t.after(() => server.close().closeAllConnections());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}/order`;
  await new Promise((resolve) => http.get(url, resolve).on('error', () => {})); // wait: unanswered
});

test('fake', LIMIT, async (t) => {
  t.mock.timers.enable({ apis: ['setTimeout'] }); // cause: fake
  await new Promise((resolve) => setTimeout(resolve, 5)); // wait: fake
});
