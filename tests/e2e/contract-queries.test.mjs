// What every runtime answers on the command line.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { REPRISE, reprise, run, start, tool } from './support/command.mjs';
import { contract } from './support/contract.mjs';
import { ask, askForLines, frameAt } from './support/questions.mjs';
import { assertReplays, infoOf } from './support/record.mjs';
import { scratch } from './support/scratch.mjs';

const REPRISE_FAILED = 125;

const markOf = (runtime, { url, line }) => runtime.markOf(url, line);

async function pointAt(runtime, mark, program) {
  const { file } = await runtime.record(program);
  const [{ point }] = await askForLines(
    'log',
    file,
    '--at',
    runtime.locationOf(mark, program),
    '0',
  );
  return point;
}

contract('replay and verify repeat the run', async (t, runtime) => {
  const recording = await runtime.record();
  assert.match(recording.stdout, /^round 1\n.*\ndrawn \d+ 152\n$/s);
  await assertReplays(recording);
});

contract('info names the runtime and the failure, whose point opens', async (t, runtime) => {
  const { file } = await runtime.record();
  const { processes, failures } = await infoOf(file);
  assert.equal(processes.length, 1);
  assert.ok(processes[0].runtime.startsWith(`${runtime.commandOf('Ledger')[0]} `));
  assert.match(failures[0].message, /: late$/);
  assert.equal(markOf(runtime, await frameAt(file, failures[0].point)), 'fail');
});

contract('stack shows the frames and their variables', async (t, runtime) => {
  const { file } = await runtime.record();
  const [failed] = (await ask('stack', file)).threads[0].frames;
  assert.deepEqual([markOf(runtime, failed), failed.locals.total], ['fail', '152']);
  const { stdout } = await reprise(['stack', file, '--at', await pointAt(runtime, 'write')]);
  assert.ok(stdout.includes(runtime.locationOf('write')), stdout);
  assert.match(stdout, /add \(.*amount = 10\n.*main \(.*round = 1\n/s);
});

contract('a query refuses a point that the run does not have', async (t, runtime) => {
  const { file } = await runtime.record();
  for (const [query, option, point] of [
    ['stack', '--at', 'noon'],
    ['stack', '--at', '1.0.99999999.0.0'],
    ['stack', '--at', '1.99.800'],
    ['heap', '--since', '7.0.800'],
    ['profile', '--from', '7.0.800'],
  ]) {
    const { status, stdout, stderr } = await reprise([query, file, option, point]);
    assert.deepEqual([status, stdout], [REPRISE_FAILED, ''], `${query} ${option} ${point}`);
    assert.match(stderr, /point|process|thread/);
  }
});

contract('log gives each hit in order, with a point that opens', async (t, runtime) => {
  const { file } = await runtime.record();
  const log = (...args) => askForLines('log', file, '--at', runtime.locationOf('write'), ...args);
  const hits = await log('--if', 'amount > 20', 'before + amount');
  assert.deepEqual(
    hits.map((hit) => `${markOf(runtime, hit)} ${hit.value}`),
    ['write 60', 'write 100', 'write 150'],
  );
  const frame = await frameAt(file, hits[1].point);
  assert.deepEqual([markOf(runtime, frame), frame.locals.amount], ['write', '40']);
  const [{ threw, error }] = await log('nothing');
  assert.match(threw ?? error, /nothing/);
});

contract('log says so when its condition is never true', async (t, runtime) => {
  const { file } = await runtime.record();
  const at = runtime.locationOf('write');
  const { status, stdout, stderr } = await reprise(['log', file, '--at', at, '--if', 'false', '0']);
  assert.deepEqual([status, stdout], [0, '']);
  assert.match(stderr, /that line never ran with the condition true/);
});

contract('log says once that its condition fails', async (t, runtime) => {
  const { file } = await runtime.record();
  const options = ['--at', runtime.locationOf('write'), '--if', 'amount == 30 || nothing > 0'];
  const { status, stdout, stderr } = await reprise(['log', file, ...options, 'amount']);
  assert.equal(status, 0);
  assert.match(stdout, /^.* 30\n$/);
  assert.equal(stderr.match(/the condition failed.*nothing/g)?.length, 1, stderr);
});

contract('trace lists calls that return or throw, with points that open', async (t, runtime) => {
  const { file } = await runtime.record();
  const calls = await askForLines('trace', file, '--match', '*Account.add', '--match', 'refuse');
  assert.deepEqual(
    calls.map((call) => `${call.arguments} ${call.result ?? call.threw.split(': ')[1]}`),
    ['10 10', '20 30', '30 60', '40 100', '50 150', '"early" early'],
  );
  assert.equal((await frameAt(file, calls[2].point)).locals.amount, '30');
});

contract('trace says so when nothing matches', async (t, runtime) => {
  const { file } = await runtime.record();
  const { stdout, stderr } = await reprise(['trace', file, '--match', 'nowhere']);
  assert.equal(stdout, '');
  assert.match(stderr, /no function that matches was called/);
});

contract('profile finds the function that computes', async (t, runtime) => {
  const { nodes, samples, timeDeltas } = await ask('profile', (await runtime.record('Spin')).file);
  assert.equal(samples.length, timeDeltas.length);
  const [busiest] = nodes
    .filter(({ callFrame }) => callFrame.url.endsWith(runtime.fileOf('Spin')))
    .sort((a, b) => b.hitCount - a.hitCount);
  assert.match(busiest.callFrame.functionName, /\bspin$/);
});

contract('heap counts objects by class, and their growth', async (t, runtime) => {
  const { file } = await runtime.record();
  const accounts = async (...args) =>
    (await ask('heap', file, ...args)).classes.find(({ name }) => name.endsWith('Account'))?.count;
  const [make, call] = [await pointAt(runtime, 'make'), await pointAt(runtime, 'call')];
  assert.equal(await accounts('--at', call, '--since', make), 2);
  assert.equal(await accounts('--at', await pointAt(runtime, 'copy'), '--since', call), undefined);
});

contract("traffic lists a live debugger's messages", async (t, runtime) => {
  const cwd = scratch(t);
  await runtime.copyPrograms(cwd);
  const file = join(cwd, 'run.reprise');
  const argv = runtime.commandOf('Ledger', [runtime.debuggerOption]);
  const command = start(t, [REPRISE, 'record', '--no-search', '-o', file, '--', ...argv], { cwd });
  const method = await runtime.debugLive(t, command);
  assert.match((await command.finish()).stdout, /^round 5$/m);
  const messages = await askForLines('traffic', file, '--method', method);
  assert.deepEqual(
    messages.map((message) => `${message.from} ${message.method}`),
    [`client ${method}`, `runtime ${method}`],
  );
  assert.match(messages[0].peer, /^127\.0\.0\.1:\d+$/);
});

contract('tests lists each test, and --test keeps a query to one', async (t, runtime) => {
  const { file } = await runtime.record('Till');
  const tests = await askForLines('tests', file);
  assert.deepEqual(tests.map(({ name, status }) => `${name.split('.').at(-1)} ${status}`).sort(), [
    'fails failed',
    'passes passed',
  ]);
  const at = runtime.locationOf('price', 'Till');
  const hits = await askForLines('log', file, '--test', 'passes', '--at', at, 'cents');
  assert.deepEqual(
    hits.map(({ value, test }) => [value, test.endsWith('passes')]),
    [[1, true]],
  );
  const [frame] = (await ask('stack', file, '--test', 'fails')).threads[0].frames;
  assert.deepEqual([markOf(runtime, frame), frame.locals.cents], ['fail', '3']);
});

contract(
  'only a recording with newer rules is said to be from a newer reprise',
  async (t, runtime) => {
    const verifyWithRules = async (rules) => {
      const file = join(scratch(t), 'altered.reprise');
      const altered = await run([tool('alter-tape'), (await runtime.record()).file, file, rules]);
      assert.equal(altered.status, 0, altered.stderr);
      return (await reprise(['verify', file])).stderr;
    };
    assert.match(await verifyWithRules(1000), /recorded by a newer reprise/);
    const older = await verifyWithRules(0);
    assert.match(older, /rules 0, which are older than any that reprise can replay/);
    assert.doesNotMatch(older, /newer/);
  },
);

contract('a recording of an unknown runtime is refused by name', async (t, runtime) => {
  const file = join(scratch(t), 'altered.reprise');
  const original = (await runtime.record()).file;
  const altered = await run([tool('alter-tape'), original, file, 'python 3.13']);
  assert.equal(altered.status, 0, altered.stderr);
  for (const command of ['verify', 'info', 'stack']) {
    const { status, stderr } = await reprise([command, file]);
    assert.equal(status, 125);
    assert.match(stderr, /ran on "python 3.13", a runtime that this reprise does not know/);
  }
});
