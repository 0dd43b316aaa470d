// trace, profile, heap, stack and info, about runs that are over.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { REPRISE, reprise, start } from './support/command.mjs';
import { ask, askForLines, frameAt, lineIn } from './support/questions.mjs';
import { infoOf, recordSource } from './support/record.mjs';
import { scratch } from './support/scratch.mjs';

const CALLS = `const { setTimeout: sleep } = require('timers/promises');
class Shop {
  static open(name) { return new Shop(name).price(2); }
  price(count) { return this.#round(count * 1.26); }
  #round(cents) { return Math.round(cents); }
}
function check(n) {
  if (n < 0) throw new RangeError('below zero');
  return n;
}
function careful(n) { try { return check(n); } catch { return check(0); } }
function careless(n) { try { return check(n); } finally { check(1); } }
function* count() { yield check(7); }
async function wait(ms) {
  await sleep(ms);
  return check(ms - 100); // waited
}
const lend = (ms) => sleep(ms, 'lent');
function leave() { process.exit(0); }
(async () => {
  Shop.open('corner');
  careful(-1);
  try { careless(-2); } catch {}
  [...count()];
  await Promise.allSettled([wait(300), wait(10)]);
  await lend(1);
  leave();
})();
`;

describe('trace', { concurrency: 2 }, () => {
  test('is a tree of calls that return, throw, settle or never end', async (t) => {
    const { file } = await recordSource(t, CALLS);
    const calls = await askForLines('trace', file, '--match', '[a-zS]*');
    const outline = calls.map(
      ({ depth, name, arguments: values, result, threw }) =>
        `${' '.repeat(depth)}${name}(${values}) ${threw ? `! ${threw}` : (result ?? '?')}`,
    );
    assert.deepEqual(outline, [
      'Shop.open("corner") 3',
      ' Shop.price(2) 3',
      '  Shop.#round(2.52) 3',
      'careful(-1) 0',
      ' check(-1) ! RangeError: below zero',
      ' check(0) 0',
      'careless(-2) ! RangeError: below zero',
      ' check(-2) ! RangeError: below zero',
      ' check(1) 1',
      'count() count {}',
      'check(7) 7',
      'wait(300) 200',
      ' check(200) 200',
      'wait(10) ! RangeError: below zero',
      ' check(-90) ! RangeError: below zero',
      'lend(1) "lent"',
      'leave() ?',
    ]);
    const { function: name, locals } = await frameAt(file, calls[12].point);
    assert.deepEqual([name, locals.n], ['check', '200']);

    // The replay does not wait at all, so this time is the recorded one.
    const long = await askForLines('trace', file, '--match', 'wait', '--min', '295ms');
    assert.deepEqual(long[0].arguments, ['300']);
    assert.ok(long[0].awaited);
    assert.match(
      (await reprise(['trace', file, '--min', '500'])).stderr,
      /no call that matches took 500000 ms/,
    );
  });

  test('writes events that nest on each track', async (t) => {
    const { file } = await recordSource(t, CALLS);
    const out = join(scratch(t), 'a trace.json');
    assert.equal((await reprise(['trace', file, '-o', out])).status, 0);
    const events = JSON.parse(readFileSync(out)).traceEvents.filter(({ ph }) => ph === 'X');
    assert.equal(
      new Set(events.filter(({ name }) => name === 'wait').map(({ tid }) => tid)).size,
      2,
    );
    const end = ({ ts, dur }) => ts + dur;
    for (const a of events) {
      const crossing = events.filter(
        (b) => b.tid === a.tid && b.ts > a.ts && b.ts < end(a) && end(b) > end(a),
      );
      assert.deepEqual(crossing, []);
    }
    const refused = await reprise(['trace', file, '-o', file]);
    assert.deepEqual([refused.status, /the recording itself/.test(refused.stderr)], [125, true]);
    assert.match(
      (await reprise(['trace', file, '--match', 'nope'])).stderr,
      /no function that matches/,
    );
  });
});

// A replay counts each turn of a loop, so one with slow turns replays far sooner than a tight one.
test('a profile has the recorded time: computing, blocked and idle', async (t) => {
  const source = `function burn(ms) {
    let sum = 0;
    for (const end = Date.now() + ms; Date.now() < end; ) for (let i = 0; i < 1e4; i++) sum = Math.sin(sum + i);
    return sum;
  }
  function first() { return burn(300) + 1; }
  function blocked() { require('child_process').execFileSync('sleep', ['0.3']); }
  first();
  blocked(); // middle
  setTimeout(() => {}, 300);`;
  const { file } = await recordSource(t, source);
  const totalsOf = async (...args) => {
    const { nodes, samples, timeDeltas } = await ask('profile', file, ...args);
    assert.equal(samples.length, timeDeltas.length);
    const byId = new Map(nodes.map((node) => [node.id, node]));
    const total = ({ hitCount, children = [] }) =>
      children.reduce((sum, id) => sum + total(byId.get(id)), hitCount);
    return (name) =>
      nodes
        .filter(({ callFrame }) => callFrame.functionName === name)
        .reduce((sum, node) => sum + (total(node) * timeDeltas[1]) / 1000, 0);
  };
  const msIn = await totalsOf();
  for (const name of ['first', 'blocked', '(idle)'])
    assert.ok(msIn(name) > 200, `${name}: ${msIn(name)}`);
  const [{ durationMs }, all] = [await infoOf(file), msIn('(root)')];
  assert.ok(all <= durationMs, `${all} of ${durationMs}`);
  const [{ point }] = await askForLines(
    'log',
    file,
    '--at',
    `main.js:${lineIn(source, 'middle')}`,
    '0',
  );
  const later = await totalsOf('--from', point);
  assert.ok(
    later('first') < msIn('first') / 2 && later('blocked') > 200, // the range begins as burn returns
    `${later('first')} ${later('blocked')}`,
  );
  assert.match(
    (await reprise(['profile', file, '--from', 'end'])).stderr,
    /the range ends where it begins/,
  );
});

test('a profile goes on to the end of code that has no branch', async (t) => {
  const { file } = await recordSource(t, 'JSON.parse(JSON.stringify(new Array(2e6).fill(1.5)));');
  const { startTime, endTime } = await ask('profile', file);
  assert.ok(endTime - startTime > 10_000, `${endTime - startTime} µs`);
});

test('heap counts by class, gives the growth between points, and writes a snapshot', async (t) => {
  const source = `class Écrou { size = 1; }
  globalThis.kept = Array.from({ length: 100 }, () => new Écrou());
  Array.from({ length: 500 }, () => new Écrou()).length; // between
  for (let i = 0; i < 23; i++) kept.push(new Écrou());`;
  const { file } = await recordSource(t, source);
  const [{ point }] = await askForLines(
    'log',
    file,
    '--at',
    `main.js:${lineIn(source, 'between')}`,
    '0',
  );
  const count = async (...args) =>
    (await ask('heap', file, ...args)).classes.find(({ name }) => name === 'Écrou').count;
  const out = join(scratch(t), 'out.heapsnapshot');
  assert.equal(await count('--at', point, '-o', out), 100);
  assert.equal(await count('--since', point), 23);
  assert.ok(JSON.parse(readFileSync(out)).strings.includes('Écrou'));
});

test("heap gives the growth since a Worker's point in that Worker", async (t) => {
  const source = `const { Worker, isMainThread } = require('worker_threads');
  class Nut {}
  if (isMainThread) new Worker(__filename);
  else
    globalThis.kept = [new Nut(), new Nut()]; // grow`;
  const { file } = await recordSource(t, source);
  const [{ point }] = await askForLines(
    'log',
    file,
    '--at',
    `main.js:${lineIn(source, 'grow')}`,
    '0',
  );
  const { classes } = await ask('heap', file, '--since', point);
  assert.equal(classes.find(({ name }) => name === 'Nut').count, 2);
});

describe('stack', { concurrency: 2 }, () => {
  test('shows the Workers that are alive, each where it is', async (t) => {
    const source = `const { Worker, isMainThread, workerData } = require('worker_threads');
    function hold(cells) {
      const mine = 'held';
      Atomics.store(cells, 0, 1);
      Atomics.wait(cells, 1, 0); // hold
      return mine;
    }
    if (isMainThread) {
      new Worker('', { eval: true }).on('exit', () => {
        const cells = new Int32Array(new SharedArrayBuffer(8));
        new Worker(__filename, { workerData: cells }).on('online', () => {
          while (!Atomics.load(cells, 0));
          setTimeout(() => { throw new Error('now'); }, 100);
        });
      });
    } else hold(workerData);`;
    const { threads } = await ask('stack', (await recordSource(t, source)).file);
    assert.deepEqual(
      threads.map(({ name }) => name),
      ['main', 'Worker 2'],
    );
    const [top] = threads[1].frames;
    assert.deepEqual([top.function, top.locals.mine], ['hold', '"held"']);
    assert.match(threads[0].scheduled[0].description, /Timeout/);
  });

  for (const ending of ['throw new Error()', "process.kill(process.pid, 'SIGTERM')"]) {
    test(`shows a blocked Worker in its wait, when the main thread does ${ending}`, async (t) => {
      const source = `const { Worker, isMainThread, parentPort } = require('worker_threads');
      function stuck() {
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
      }
      if (isMainThread) {
        new Worker(__filename).on('message', () => setTimeout(() => { ${ending}; }, 500));
      } else {
        parentPort.postMessage('nearly');
        stuck();
      }`;
      const { threads } = await ask('stack', (await recordSource(t, source)).file);
      assert.equal(threads[1].frames[0].function, 'stuck');
    });
  }

  test('tells what a hung run was waiting for, and where that was started', async (t) => {
    const source = `const server = require('net').createServer();
    function serve() { server.listen(0, '127.0.0.1'); } // listen
    serve();
    setInterval(() => {}, 60000); // interval
    setTimeout(() => {}, 60000).unref();
    clearTimeout(setTimeout(() => {}, 70000));
    server.on('listening', () => setImmediate(console.log, 'ready'));`;
    const file = join(scratch(t), 'hung.reprise');
    const script = join(scratch(t), 'main.js');
    writeFileSync(script, source);
    const command = start(t, [REPRISE, 'record', '-o', file, '--', 'node', script]);
    await command.expect('stdout', /ready/);
    await command.stop();
    const [{ waits }] = (await ask('stack', file)).threads;
    assert.deepEqual(
      waits.map(({ what, scheduled }) => [what, scheduled[0].frames[0].line]),
      [
        ['Server listening on 127.0.0.1:0', lineIn(source, 'listen')],
        ['an interval of 60000 ms', lineIn(source, 'interval')],
      ],
    );
    assert.match(
      (await infoOf(file)).processes[0].ending.text,
      /^killed by SIGTERM from pid \d+ \(reprise\)$/,
    );
  });
});

describe('info', { concurrency: 2 }, () => {
  test('lists flags, versions, files and connections, and the line that called exit', async (t) => {
    const source = `const [fs, net] = [require('fs'), require('net')];
    fs.writeFileSync('noté.txt', 'a');
    fs.readFile('noté.txt', () => {
      const server = net.createServer(() => {
        console.log(server.address().port);
        process.exit(0); // exit
      });
      server.listen(0, '127.0.0.1', () => net.connect(server.address()));
    });`;
    const env = { NODE_OPTIONS: '--no-warnings', COLOUR: 'green' };
    const { file, stdout } = await recordSource(t, source, { env });
    const [info] = (await infoOf(file)).processes;
    const address = `127.0.0.1:${Number(stdout)}`;
    assert.deepEqual(
      [info.flags, info.filesWritten, info.listening, info.connections],
      [['--no-warnings'], ['noté.txt'], [address], [address]],
    );
    assert.ok(info.filesRead.includes('noté.txt') && info.environment.includes('COLOUR'));
    assert.deepEqual(
      [info.versions.node, info.versions.v8, info.versions.uv],
      [process.versions.node, process.versions.v8, process.versions.uv],
    );
    assert.match(
      info.ending.text,
      new RegExp(`^process.exit was called at /.*/main.js:${lineIn(source, 'exit')}$`),
    );
    assert.equal((await frameAt(file, info.ending.point)).line, lineIn(source, 'exit'));
    assert.match((await reprise(['info', file])).stdout, new RegExp(`connected to: ${address}`));
  });

  test('names the line that sent SIGKILL', async (t) => {
    const source = `const child = require('child_process').spawn(process.execPath, ['-e', 'console.log(1); setInterval(() => {}, 1000)']);
    child.stdout.once('data', () => {
      child.kill('SIGKILL'); // kill
    });`;
    const { file } = await recordSource(t, source);
    const [parent, { ending }] = (await infoOf(file)).processes;
    assert.deepEqual([parent.ending, ending.text], [null, 'killed by SIGKILL from process 1']);
    assert.equal((await frameAt(file, ending.point)).line, lineIn(source, 'kill'));
  });
});
