// A session outlives the replay processes behind it, and a long move can be interrupted.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createConnection } from 'node:net';
import { readFileSync } from 'node:fs';
import { connect } from './support/cdp.mjs';
import { run, tool } from './support/command.mjs';
import { contract } from './support/contract.mjs';
import { eventually } from './support/eventually.mjs';
import {
  BACK,
  RESUME,
  REVERSE,
  consoleOf,
  descendantsOf,
  isRunning,
  logpoint,
} from './support/travel.mjs';

/** When a process started, in the kernel's ticks. */
function birthOf(pid) {
  try {
    return Number(readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ')[19]);
  } catch {
    return Infinity; // It has ended meanwhile.
  }
}

/** The processes that a client's server has started, the oldest first. */
function replaysOf({ server }) {
  return descendantsOf(server.command.child.pid)
    .filter(isRunning)
    .map((pid) => ({ pid: Number(pid), birth: birthOf(pid) }))
    .sort((a, b) => a.birth - b.birth || a.pid - b.pid)
    .map(({ pid }) => pid);
}

function signal(pids, name) {
  for (const pid of pids) {
    try {
      process.kill(pid, name);
    } catch (error) {
      if (error.code !== 'ESRCH') throw error;
    }
  }
}

// The oldest are the first checkpoint and the first pass. The newest serve the present pause.
for (const [which, choose] of [
  ['all', (pids) => pids],
  ['the oldest', (pids) => pids.slice(0, 2)],
  ['the newest', (pids) => pids.slice(-2)],
]) {
  contract(`${which} replay processes are replaced when they are killed`, async (t, runtime) => {
    const client = await runtime.debug(t);
    const kill = () => signal(choose(replaysOf(client)), 'SIGKILL');
    const start = await client.point();
    await client.runTo('say', { condition: 'round == 4' });

    kill();
    const seen = client.events.length;
    assert.equal(await client.evaluate('account.cents'), 100);
    assert.ok(client.events.slice(seen).every(({ method }) => method !== 'Debugger.paused'));

    kill();
    assert.deepEqual(await client.trail([BACK], 'total'), ['call 60']);
    kill();
    await client.move(REVERSE);
    assert.equal(await client.point(), start);
    kill();
    await client.runTo('copy');
    assert.equal(await client.evaluate('total'), 150);
    assert.doesNotMatch(client.server.command.stderr, /diverged|died|could not/);
  });
}

contract('a first pass that is killed starts again', async (t, runtime) => {
  const client = await runtime.debug(t, { program: 'Spin' });
  signal(replaysOf(client), 'SIGKILL');

  // Only the first pass finds this file, and the output before it.
  await client.runTo('inRelay', { program: 'Relay' });
  await eventually(() => assert.deepEqual(consoleOf(client), ['round 1', 'round 2', 'round 3']));
  assert.doesNotMatch(client.server.command.stderr, /diverged|died|could not/);
});

contract('Debugger.pause frees a move that waits for a stopped process', async (t, runtime) => {
  const client = await runtime.debug(t);
  await client.runTo('copy');
  const stopped = replaysOf(client);
  signal(stopped, 'SIGSTOP');
  const paused = client.event('Debugger.paused');
  try {
    await client.send(REVERSE);
    await Promise.all([paused, client.send('Debugger.pause')]);
  } finally {
    signal(stopped, 'SIGCONT');
  }
  await client.goTo('start');
  await client.runTo('say', { condition: 'round == 2' });
  assert.equal(await client.evaluate('total'), 30);
});

contract('two recordings are open in one process, and share no fate', async (t, runtime) => {
  const files = [(await runtime.record()).file, (await runtime.record('Till')).file];
  const { status, stdout, stderr } = await run([tool('two-recordings'), ...files]);
  assert.equal(status, 0, stderr);
  assert.deepEqual(stdout.trim().split('\n'), [
    'each has its own process group',
    'both replay after the threads that opened them have ended',
    'a wait for a stopped process is interrupted',
    'the second replays while the first is stopped',
    'a stopped process is continued when it is needed',
    'the first learns of its loss',
    'closing the first ends its processes',
    'the second replays after that',
  ]);
});

contract('Debugger.pause interrupts a long move', async (t, runtime) => {
  const client = await runtime.debug(t, { program: 'Spin' });
  await client.breakAt('say');
  const { remove } = await client.breakAt('spin', { condition: 'Math.abs(turn) < 0' });
  const paused = client.event('Debugger.paused');
  await client.send(RESUME);
  await client.send('Debugger.pause');
  client.pause = await paused;
  assert.notEqual(client.where(), 'say');
  await remove();
  assert.deepEqual(await client.trail([RESUME], 'round'), ['say 1']);
});

contract(
  'an interrupted move loses no ground, and nothing that logpoints wrote',
  async (t, runtime) => {
    const client = await runtime.debug(t, { program: 'Spin' });
    await client.runTo('say');
    await client.breakAt('spin', { condition: 'Math.abs(turn) < 0' });
    await client.breakAt('say', { condition: logpoint('"logged " + round') });
    const showsHit = () => assert.match(consoleOf(client).join(), /logged 1/);
    await eventually(showsHit);
    await client.send('TimeTravel.enable');
    await Promise.all([client.event('TimeTravel.progress'), client.send(RESUME)]);
    await client.move('Debugger.pause');
    await eventually(showsHit);
    assert.doesNotMatch(client.server.command.stderr, /logpoints/);
  },
);

contract('an evaluation that is cut short leaves the present as it was', async (t, runtime) => {
  const client = await runtime.debug(t);
  await client.runTo('say', { condition: 'round == 4' });
  const before = await client.point();
  await Promise.all([
    assert.rejects(client.evaluate(runtime.endlessExpression), /cut short/),
    client.move('Runtime.terminateExecution'),
  ]);
  assert.deepEqual([await client.point(), await client.evaluate('total')], [before, 100]);
});

contract(
  'a Worker opens although the first request is to pause',
  async (t, runtime) => {
    const { server } = await runtime.debug(t, { program: 'Spin' });
    const targets = await (await fetch(`http://${server.host}/json`)).json();
    const worker = await connect(t, targets[1].webSocketDebuggerUrl);
    await worker.send('Debugger.pause');
    assert.ok((await worker.begin()).callFrames.length);
  },
  { only: 'node' },
);

contract(
  "Debugger.pause for a Worker does not cut short the main thread's move",
  async (t, runtime) => {
    const main = await runtime.debug(t, { program: 'Spin' });
    const targets = await (await fetch(`http://${main.server.host}/json`)).json();
    const worker = await runtime.attach(t, targets[1].webSocketDebuggerUrl, 'Spin');
    const { id } = await main.breakAt('spin', { condition: 'turn == 20000' });
    const paused = main.event('Debugger.paused');
    await main.send(RESUME);
    await worker.send('Debugger.pause');
    assert.deepEqual((await paused).hitBreakpoints, [id]);
  },
  { only: 'node' }, // A JVM is one target.
);

contract(
  "a JDWP client's suspend interrupts a long move",
  async (t, runtime) => {
    const { server } = await runtime.debug(t, { program: 'Spin' });
    const socket = createConnection(Number(server.jdwpPort), '127.0.0.1');
    t.after(() => socket.destroy());
    let heard = '';
    socket.setEncoding('latin1').on('data', (text) => (heard += text));
    const hear = async (answer) => {
      while (!heard.includes(answer)) await once(socket, 'data');
    };
    // A packet is its length, its id, its flags, its command and its data. 0x80 marks the reply.
    const ask = (id, command, data = '') => {
      heard = '';
      socket.write(
        `\0\0\0${String.fromCharCode(11 + data.length)}${id}\0${command}${data}`,
        'latin1',
      );
      return hear(`${id}\x80\0\0`);
    };
    const EVENTS = '\0\x40\x64';
    socket.write('JDWP-Handshake');
    await hear(EVENTS);

    // It is to stop on entering any method of Relay, which comes only after all the spinning.
    await ask('want', '\x0f\x01', '\x28\x02\0\0\0\x01\x05\0\0\0\x05Relay');
    await ask('play', '\x01\x09');
    await ask('halt', '\x01\x08');
    assert.ok(!heard.includes(EVENTS), 'the move has come to its end');
    await ask('ping', '\x01\x04');
  },
  { only: 'jvm' },
);
