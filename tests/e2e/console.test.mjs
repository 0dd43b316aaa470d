// The console of a replay, and what several clients can do at once.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { connect } from './support/cdp.mjs';
import { eventually } from './support/eventually.mjs';
import {
  BACK,
  BACK_INTO,
  OVER,
  RESUME,
  REVERSE,
  attach,
  consoleOf,
  debugReplay,
  entriesOf,
  logpoint,
  textOf,
} from './support/travel.mjs';

async function open(client, { objectId }) {
  const { result } = await client.send('Runtime.getProperties', { objectId, ownProperties: true });
  return Object.fromEntries(result.map(({ name, value }) => [name, value]));
}

const GROWING = `const state = { list: [] }; // first
for (let i = 0; i < 3; i++) {
  state.list.push(i); // push
  console.log('round', i, state); // log
}
process.stdout.write('raw 😀\\n'); // raw
console.warn('done');
state.list = null; // last
`;

test('the console goes up to the present, and its objects are as they were', async (t) => {
  const client = await debugReplay(t, GROWING);
  assert.deepEqual(consoleOf(client), []);
  await client.runTo('last');
  const rounds = [0, 1, 2].map((i) => `round ${i} Object`);
  assert.deepEqual(consoleOf(client), [...rounds, 'raw 😀', 'done']);
  const entries = entriesOf(client);
  assert.deepEqual(
    [entries[4].type, entries[1].stackTrace.callFrames[0].lineNumber],
    ['warning', 3],
  );
  assert.ok(entries.every((entry, i) => !i || entry.timestamp > entries[i - 1].timestamp));

  for (const round of [1, 0, 2]) {
    const { list } = await open(client, entries[round].args[2]);
    assert.equal((await open(client, list)).length.value, round + 1);
  }

  await client.breakAt('log', 'i === 1');
  await client.move(REVERSE);
  assert.deepEqual(consoleOf(client), rounds.slice(0, 1));
  await client.move(OVER);
  assert.deepEqual(consoleOf(client), rounds.slice(0, 2));
  assert.deepEqual(consoleOf(await attach(t, client.server.url, GROWING)), rounds.slice(0, 2));
});

test('an entry has a preview, for which none of the program runs', async (t) => {
  const client = await debugReplay(
    t,
    `let runs = 0;
    Error.prepareStackTrace = () => \`call \${++runs}\`;
    const sly = { n: 1, get x() { return ++runs; }, get splice() { return ++runs; } };
    const quiet = new console.Console(new (require('stream').PassThrough)());
    console.log(sly, new Proxy({}, { ownKeys: () => [String(++runs)] }), new Error('e'));
    quiet.log(runs);
    process.stdout.write(String(runs));
    debugger;`,
  );
  await client.move(RESUME);
  const [{ args }, last] = entriesOf(client);
  assert.deepEqual(args[0].preview.properties[0], { name: 'n', type: 'number', value: '1' });
  assert.equal(textOf(last), client.recorded.stdout.split('\n').at(-1));
});

test('a logpoint speaks as if it had always been there, and leaves no mark', async (t) => {
  const client = await debugReplay(t, GROWING);
  await client.runTo('log', 'i === 1');
  const remove = await client.breakAt('push', logpoint('"at", state.list.push(9), state.list'));
  const expected = ['at 1 Array(1)', 'round 0 Object', 'at 2 Array(2)'];
  await eventually(() => assert.deepEqual(consoleOf(client), expected));
  const list = await open(client, entriesOf(client)[2].args[2]);
  assert.deepEqual([list[0].value, list[1].value], [0, 9]);

  await client.move(BACK);
  assert.deepEqual([client.where(), consoleOf(client)], ['push', expected]);
  await client.move(BACK);
  assert.deepEqual(consoleOf(client), expected.slice(0, 2));
  await client.runTo('raw');
  assert.deepEqual(await client.evaluate('state.list'), [0, 1, 2]);
  assert.equal(consoleOf(client).length, 6);
  await remove();
  await eventually(() => assert.equal(consoleOf(client).length, 3));
});

test('of very many entries the console has the last', async (t) => {
  const client = await debugReplay(
    t,
    `for (let i = 0; i < 3000; i++) {
      console.log(i); // log
    }
    debugger;`,
  );
  await client.move(RESUME);
  assert.match(consoleOf(client)[0], /earlier entries are left out/);
  assert.deepEqual(
    consoleOf(client).slice(1),
    Array.from({ length: 1000 }, (_, i) => `${2000 + i}`),
  );
  await client.breakAt('log', logpoint('-i'));
  await eventually(() => assert.deepEqual(consoleOf(client).slice(-3), ['2998', '-2999', '2999']));
});

test('two clients keep their own breakpoints in one place', async (t) => {
  const first = await debugReplay(t, GROWING);
  await first.breakAt('push', 'i === 0');
  await assert.rejects(first.breakAt('push'), /already exists/);
  const second = await attach(t, first.server.url, GROWING);
  const remove = await second.breakAt('push', 'i === 2');
  const rounds = (moves) => first.trail(moves, () => first.evaluate('i'));
  assert.deepEqual(await rounds([RESUME, RESUME, REVERSE, RESUME]), [0, 2, 0, 2]);
  await remove();
  assert.deepEqual(await rounds([REVERSE]), [0]);
  const pauses = ({ events }) => events.filter(({ method }) => method === 'Debugger.paused').length;
  await eventually(() => assert.equal(pauses(second), pauses(first)));
});

test('a client that attaches does not undo what another has chosen', async (t) => {
  const first = await debugReplay(t, 'let a;\ntry { null.x; /* fault */ } catch {}');
  await first.send('Debugger.setPauseOnExceptions', { state: 'all' });
  const second = await connect(t, first.server.url);
  await second.send('Debugger.setPauseOnExceptions', { state: 'none' });
  assert.deepEqual(await first.trail([RESUME]), ['fault']);
});

test("a step back passes over Node's own scripts if they are ignored", async (t) => {
  const client = await debugReplay(t, 'console.log(1); // log\nlet a = 1; // after');
  await client.runTo('after');
  await client.send('Debugger.setBlackboxPatterns', { patterns: ['/node_modules/|^node:'] });
  assert.deepEqual(await client.trail([BACK_INTO]), ['log']);
});

test('"continue to here" goes either way', async (t) => {
  const client = await debugReplay(t, GROWING);
  const { scriptId } = client.pause.callFrames[0].location;
  const goToLine = (lineNumber) =>
    client.move('Debugger.continueToLocation', { location: { scriptId, lineNumber } });
  await goToLine(5);
  assert.equal(client.where(), 'raw');
  await client.send('TimeTravel.setDirection', { direction: 'backward' });
  await goToLine(2);
  assert.deepEqual([client.where(), await client.evaluate('i')], ['push', 2]);
  assert.deepEqual(await client.trail([RESUME]), ['first']);
});

test('a frontend that probes for the process id is not given the recorded one', async (t) => {
  const client = await debugReplay(t, 'console.log(process.pid);');
  const probe = { expression: '({ processId: process.pid })', returnByValue: true };
  const { result } = await client.send('Runtime.evaluate', probe);
  assert.ok(result.value.processId > 2 ** 22, 'no process can have it');
  const typed = await client.type('process.pid');
  assert.equal(typed.result.value, Number(client.recorded.stdout));
});

test('showing a Date before the program does leaves the run as it was', async (t) => {
  const source = `const day = new Date(0); // first
console.log(day); // log
console.log(day.toLocaleString('en'), day.toString());
day.setTime(1); // last
`;
  const client = await debugReplay(t, source, { env: { TZ: 'Asia/Tokyo' } });
  assert.match(await client.evaluate('new Date(0).toString()'), /09:00:00 GMT\+0900 \(Japan/);
  await client.runTo('last');
  assert.match(consoleOf(client).join('\n'), /^Thu .*Japan.*\n1\/1\/1970, 9:00:00.AM Thu .*Japan/);
});

test('a console call that is typed prints once, and is no entry of the run', async (t) => {
  const client = await debugReplay(t, GROWING);
  await client.runTo('log');
  await client.type('console.log(1, state); console.warn("w"); console.table([2])');
  const [logged, warned, table, ...more] = entriesOf(client);
  assert.deepEqual(
    [textOf(logged), warned.type, table.args.length, more],
    ['1 Object', 'warning', 1, []],
  );
  assert.equal((await open(client, logged.args[1])).list.description, 'Array(1)');
});
