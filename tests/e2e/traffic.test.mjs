// A live debugger's conversation is recorded, and what it did is done again in the replay.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { connect } from './support/cdp.mjs';
import { REPRISE, start } from './support/command.mjs';
import { askForLines, lineIn } from './support/questions.mjs';
import { assertReplays, infoOf, recordSource } from './support/record.mjs';
import { scratch } from './support/scratch.mjs';
import { serve } from './support/server.mjs';

function startRecording(t, source, nodeFlags, flags = []) {
  const folder = scratch(t);
  const [file, script] = [join(folder, 'run.reprise'), join(folder, 'main.js')];
  writeFileSync(script, source);
  const command = start(t, [
    REPRISE,
    'record',
    ...flags,
    '-o',
    file,
    '--',
    'node',
    ...nodeFlags,
    script,
  ]);
  const attach = async () =>
    connect(t, (await command.expect('stderr', /listening on (ws:\S+)/))[1]);
  const finish = async () => {
    const result = { ...(await command.finish()), file };
    assert.doesNotMatch(result.stderr, /stops early|may not replay/);
    assert.equal(result.status, 0, result.stderr);
    await assertReplays(result);
    return result;
  };
  return { command, attach, finish };
}

const ENDLESS = `let turns = 0;
globalThis.going = true;
console.log('spinning', process.pid);
while (going) turns++;
console.log(turns);`;

describe('a live debugger', { concurrency: 2 }, () => {
  test('sets breakpoints, steps and changes variables, which later questions see', async (t) => {
    const source = `function add(a, b) {
      const sum = a + b; // sum
      return sum; // return
    }
    for (let i = 0; i < 3; i++) console.log(add(i, 10));`;
    const { attach, finish } = startRecording(t, source, [
      '--require=zlib',
      '--inspect-brk=127.0.0.1:0',
    ]);
    const live = await attach();
    await live.begin();
    const { locations, breakpointId: first } = await live.send('Debugger.setBreakpointByUrl', {
      urlRegex: 'main.js$',
      lineNumber: lineIn(source, 'sum') - 1,
    });
    await live.send('Debugger.removeBreakpoint', { breakpointId: first });
    const { breakpointId } = await live.send('Debugger.setBreakpoint', {
      location: locations[0], // which has the script's id
      condition: 'a === 1',
    });
    await live.move('Debugger.resume');
    await live.evaluate('b = 100');
    await live.move('Debugger.stepOver');
    await live.send('Debugger.removeBreakpoint', { breakpointId });
    const { localPort } = live.socket._socket;
    live.socket.close();
    const { file, stdout } = await finish();
    assert.equal(stdout, '10\n101\n12\n');

    const hits = await askForLines(
      'log',
      file,
      '--at',
      `main.js:${lineIn(source, 'return')}`,
      'sum',
    );
    assert.deepEqual(
      hits.map(({ value }) => value),
      [10, 101, 12],
    );
    const said = await askForLines('traffic', file, '--method', '*.evaluate*');
    const peer = `127.0.0.1:${localPort}`;
    assert.deepEqual(
      said.map((each) => [each.from, each.peer, each.method]),
      [
        ['client', peer, 'Debugger.evaluateOnCallFrame'],
        ['runtime', peer, 'Debugger.evaluateOnCallFrame'],
      ],
    );
    assert.equal(said[0].message.params.expression, 'b = 100');

    const replay = await connect(t, (await serve(t, file, ['--at', hits[2].point])).url);
    await replay.begin();
    assert.equal(await replay.evaluate('sum'), 12);
    await replay.move('TimeTravel.stepBack');
    assert.equal(replay.line, lineIn(source, 'sum'));
  });

  test('stops an endless loop at the very same turn', async (t) => {
    const { command, attach, finish } = startRecording(t, ENDLESS, ['--inspect=127.0.0.1:0']);
    const live = await attach();
    await command.expect('stdout', /spinning/);
    await live.send('Debugger.enable');
    await live.move('Debugger.pause');
    live.socket.send('not JSON');
    await live.send('Debugger.resume');
    await live.send('Runtime.evaluate', { expression: 'going = false' });
    live.socket.close();
    assert.match((await finish()).stdout, /\n[1-9]\d*\n$/);
  });

  test('comes by SIGUSR1 and ends the process, and info says who did', async (t) => {
    const source = `console.log('idle', process.pid); setInterval(() => {}, 1e6);`;
    const { command, attach, finish } = startRecording(t, source, ['--inspect-port=127.0.0.1:0']);
    process.kill(Number((await command.expect('stdout', /idle (\d+)/))[1]), 'SIGUSR1');
    const live = await attach();
    live.socket.send(
      JSON.stringify({
        id: 1,
        method: 'Runtime.evaluate',
        params: { expression: 'process.exit(0)' },
      }),
    );
    await command.expect('stderr', /Waiting for the debugger to disconnect/);
    live.socket.close();
    const [{ ending }] = (await infoOf((await finish()).file)).processes;
    assert.match(
      ending.text,
      /^ended by Runtime\.evaluate from 127\.0\.0\.1:\d+: process\.exit\(0\)$/,
    );
  });

  for (const flags of [[], ['--counted']]) {
    test(`comes by SIGUSR1 to a busy process, ${flags.length ? 'counted' : 'and is named'}`, async (t) => {
      const { command, attach, finish } = startRecording(
        t,
        ENDLESS,
        ['--inspect-port=127.0.0.1:0'],
        flags,
      );
      process.kill(Number((await command.expect('stdout', /spinning (\d+)/))[1]), 'SIGUSR1');
      const live = await attach();
      await live.send('Runtime.evaluate', { expression: 'going = false' });
      live.socket.close();
      if (flags.length) await finish();
      else
        assert.match(
          (await command.finish()).stderr,
          /stops early: SIGUSR1 came while it was busy/,
        );
    });
  }
});

test("a Worker's session with the main thread replays, and is listed", async (t) => {
  const recording = await recordSource(
    t,
    `const { Worker, isMainThread } = require('worker_threads');
    if (isMainThread) {
      globalThis.secret = Math.random();
      new Worker(__filename);
    } else {
      const session = new (require('inspector').Session)();
      const alive = setInterval(() => {}, 1000);
      session.connectToMainThread();
      session.post('Runtime.evaluate', { expression: 'secret + " €"' }, (_, { result }) => {
        console.log(result.value);
        session.disconnect();
        clearInterval(alive);
      });
    }`,
  );
  await assertReplays(recording);
  const [request, reply] = await askForLines('traffic', recording.file);
  assert.deepEqual(
    [request.peer, request.message.params.expression],
    ['another thread', 'secret + " €"'],
  );
  assert.equal(`${reply.message.result.result.value}\n`, recording.stdout);
});
