// Moving through a recording over CDP. Forwards, live Node is the reference.
import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { eventually } from './support/eventually.mjs';
import { scratch } from './support/scratch.mjs';
import { serve } from './support/server.mjs';
import {
  BACK,
  BACK_INTO,
  BACK_OUT,
  INTO,
  OUT,
  OVER,
  RESUME,
  REVERSE,
  attach,
  debugLive,
  debugReplay,
  descendantsOf,
  isRunning,
  stackOf,
  times,
} from './support/travel.mjs';

// A comment on a line is the name by which the tests know it.
const SUMS = `const seen = []; // start
function square(n) {
  const product = n * n; // multiply
  return product; // return
}
for (let i = 1; i <= 5; i++ /* loop */) {
  const value = square(i); // call
  seen.push(value); // push
}
const secret = Math.random(); // secret
console.log(secret, seen.join()); // print
`;

describe('steps', { concurrency: 2 }, () => {
  test('forwards pause where live Node does', async (t) => {
    const moves = [
      ...times(12, INTO),
      ...times(5, OVER),
      ...times(4, INTO),
      OUT,
      ...times(6, OVER),
    ];
    const [live, replay] = await Promise.all([debugLive(t, SUMS), debugReplay(t, SUMS)]);
    assert.equal(stackOf(replay), stackOf(live));
    const expected = await live.trail(moves, () => stackOf(live));
    assert.ok(expected.some((stack) => stack.startsWith('square:')));
    assert.deepEqual(await replay.trail(moves, () => stackOf(replay)), expected);
  });

  for (const [forward, backward] of [
    [OVER, BACK],
    [INTO, BACK_INTO],
  ]) {
    test(`${backward} retraces live ${forward} through code that was only run`, async (t) => {
      const [live, replay] = await Promise.all([debugLive(t, SUMS), debugReplay(t, SUMS)]);
      const expected = [];
      while (live.where() !== 'secret') {
        expected.unshift([stackOf(live), await live.evaluate('seen.length').catch(() => 0)]);
        await live.move(forward);
      }
      await replay.runTo('secret');
      const look = async () => [
        stackOf(replay),
        await replay.evaluate('seen.length').catch(() => 0),
      ];
      assert.deepEqual(await replay.trail(times(expected.length, backward), look), expected);
    });
  }

  test('stepBack crosses a call of millions of blocks', async (t) => {
    const client = await debugReplay(
      t,
      `let turns = 0;
      const turn = () => turns++;
      function spin() {
        for (let i = 0; i < 3e6; i++) turn();
      }
      spin(); // call
      console.log(turns); // after`,
    );
    await client.runTo('after');
    assert.equal(await client.evaluate('turns'), 3e6);
    assert.deepEqual(await client.trail([BACK]), ['call']);
    assert.equal(await client.evaluate('turns'), 0);
  });

  test('stepBack tells its function from one at the same offsets of another script', async (t) => {
    const client = await debugReplay(
      t,
      `const work = (turns) => {
        spin(turns); // call
        return turns; // after
      };
      const turn = () => {};
      function spin(turns) {
        while (turns--) turn();
      }
      const twin = eval(' '.repeat('const work = '.length) + work);
      twin(0);
      work(5000);`,
    );
    await client.runTo('after');
    assert.deepEqual(await client.trail([BACK]), ['call']);
    assert.equal(await client.evaluate('turns'), 5000);
  });

  // Live V8 goes from 'first' to 'call' here.
  test("pass over no statement after a function's last breakpoint is removed", async (t) => {
    const source = `function nothing() {}
      function work() {
        const zero = 0; // first
        const copy = zero; // second
        const count = copy + 1; // third
        nothing(); // call
        return count; // last
      }
      work();`;
    const client = await debugReplay(t, source);
    await client.runTo('first');
    assert.deepEqual(await client.trail(times(2, OVER)), ['second', 'third']);
    await client.runTo('last');
    assert.deepEqual(await client.trail(times(4, BACK)), ['call', 'third', 'second', 'first']);
  });

  test('pass over blackboxed scripts in both directions', async (t) => {
    const client = await debugReplay(
      t,
      `const apply = eval('(f) => { const result = f(); return result; }\\n//# sourceURL=library.js');
      function callback() {
        return 1; // callback
      }
      apply(callback); // call
      console.log('done'); // after`,
    );
    await client.runTo('after');
    const after = await client.point();
    assert.deepEqual(await client.trail([BACK_INTO]), ['elsewhere']);

    await client.send('Debugger.setBlackboxPatterns', { patterns: ['library\\.js$'] });
    await client.move('TimeTravel.goTo', { point: after });
    assert.deepEqual(await client.trail(times(3, BACK_INTO)), ['callback', 'callback', 'call']);
    assert.deepEqual(await client.trail(times(3, INTO)), ['callback', 'callback', 'after']);
  });

  test('go back from a function that ignored code called to the one that it called before', async (t) => {
    // Like a real runner, this one is too many tasks away from the code that started it.
    const client = await debugReplay(
      t,
      `const run = require('vm').runInThisContext('run = (all, n = 50) => n ? setImmediate(run, all, n - 1) : all.forEach((f) => f())', '/node_modules/runner.js');
      function first() {
        return 1; // first
      }
      function second() {
        first.isDone = true; // entry
        return 2; // second
      }
      run([first, second]);`,
    );
    await client.send('Debugger.setBlackboxPatterns', { patterns: ['^node:|runner\\.js$'] });
    await client.runTo('second');
    assert.deepEqual(await client.trail([BACK_OUT, BACK]), ['entry', 'first']);
  });
});

describe('pauses', { concurrency: 2 }, () => {
  test('a side effect of a condition leaves no mark', async (t) => {
    const client = await debugReplay(t, SUMS);
    await client.breakAt('push', 'seen.push(Math.random()), i % 2 === 0');
    const look = () => client.evaluate('seen');
    assert.deepEqual(await client.trail([RESUME, RESUME, REVERSE], look), [[1], [1, 4, 9], [1]]);
    await client.breakAt('print');
    assert.deepEqual(await client.trail([RESUME, RESUME]), ['push', 'print']);
    assert.equal(`${await client.evaluate('secret + " " + seen')}\n`, client.recorded.stdout);
  });

  test('debugger statements pause in both directions', async (t) => {
    const client = await debugReplay(
      t,
      `let round = 0;
      while (++round <= 2) {
        debugger; // loop
      }
      setTimeout(() => {
        debugger; // timer
        console.log(round);
      });`,
    );
    const look = async () => `${client.where()} ${await client.evaluate('round')}`;
    assert.deepEqual(await client.trail([...times(3, RESUME), ...times(2, REVERSE)], look), [
      'loop 1',
      'loop 2',
      'timer 3',
      'loop 2',
      'loop 1',
    ]);
  });

  test('exceptions pause in both directions', async (t) => {
    const client = await debugReplay(
      t,
      `for (const word of ['one', 'two']) {
        try {
          throw new Error(word); // caught
        } catch {}
      }
      throw new Error('three'); // uncaught`,
    );
    const look = () =>
      [client.where(), client.pause.reason, client.pause.data?.description.split('\n')[0]].join(
        ' ',
      );
    const [one, two, three] = [
      'caught exception Error: one',
      'caught exception Error: two',
      'uncaught exception Error: three',
    ];
    await client.send('Debugger.setPauseOnExceptions', { state: 'all' });
    const moves = [...times(3, RESUME), ...times(2, REVERSE)];
    assert.deepEqual(await client.trail(moves, look), [one, two, three, two, one]);

    await client.send('Debugger.setPauseOnExceptions', { state: 'uncaught' });
    assert.deepEqual(await client.trail([RESUME], look), [three]);
    await client.move(RESUME);
    assert.deepEqual(await client.trail([REVERSE], look), [three]);
  });
});

describe('points and the console', { concurrency: 2 }, () => {
  test('commands move when they are entered, and not when they are previewed', async (t) => {
    const client = await debugReplay(t, SUMS);
    const [help] = await Promise.all([
      client.event('Runtime.consoleAPICalled'),
      client.type('$help()'),
    ]);
    for (const name of ['back', 'backInto', 'backOut', 'reverse', 'point', 'goto', 'direction']) {
      assert.ok(help.args[0].value.includes(`$${name}(`), name);
    }

    await client.runTo('print');
    const point = await client.point();
    assert.equal((await client.type('$point()')).result.value, point);
    await client.type('$back()', { throwOnSideEffect: true });
    assert.equal(await client.point(), point);
    await client.typeMove('$back()');
    assert.equal(client.where(), 'secret');
    await client.typeMove(`$goto('${point}')`);
    assert.equal(client.where(), 'print');
  });

  test('an evaluation leaves no mark on the run', async (t) => {
    const client = await debugReplay(t, SUMS);
    await client.runTo('secret');
    await client.evaluate('seen.length = 0; globalThis.mark = Math.random()');
    assert.deepEqual(await client.evaluate('[seen, typeof mark]'), [[], 'number']);
    assert.deepEqual(await client.trail([OVER]), ['print']);
    assert.equal(await client.evaluate('typeof mark'), 'undefined');
    assert.equal(`${await client.evaluate('secret + " " + seen')}\n`, client.recorded.stdout);
  });

  test('an evaluation cannot write a file', async (t) => {
    const client = await debugReplay(t, SUMS);
    const folder = scratch(t);
    const path = JSON.stringify(join(folder, 'written'));
    await assert.rejects(
      client.evaluate(`require('node:fs').writeFileSync(${path}, 'x')`),
      /threw .*open/,
    );
    assert.deepEqual(readdirSync(folder), []);
    await client.runTo('print');
  });

  test('Debugger.pause interrupts an endless evaluation', async (t) => {
    const client = await debugReplay(t, SUMS);
    await client.runTo('print');
    const point = await client.point();
    const refused = assert.rejects(client.type('for (;;);'), /cut short/);
    await client.move('Debugger.pause');
    await refused;
    assert.equal(await client.point(), point);
    assert.equal(await client.evaluate('seen.length'), 5);
  });

  test('an unknown method gets an error', async (t) => {
    const client = await debugReplay(t, SUMS);
    for (const method of [
      'TimeTravel.sideways',
      'Debugger.sideways',
      'Nowhere.enable',
      'undotted',
    ]) {
      await assert.rejects(client.send(method), ({ cause }) => cause?.code === -32601, method);
    }
    await client.runTo('print');
  });

  test('no replay outlives a server that is killed', async (t) => {
    const client = await debugReplay(t, SUMS);
    await client.runTo('print');
    const { child } = client.server.command;
    const replays = await eventually(() => descendantsOf(child.pid));
    assert.ok(replays.filter(isRunning).length >= 2, `only ${replays}`);
    child.kill('SIGKILL');
    await eventually(() => assert.deepEqual(replays.filter(isRunning), []));
  });
});

describe('other threads and debuggers', { concurrency: 2 }, () => {
  const WITH_WORKER = `const { Worker, isMainThread, parentPort } = require('node:worker_threads');
    if (isMainThread) {
      new Worker(__filename).on('message', (drawn) => {
        console.log(drawn); // print
      });
    } else {
      let drawn = Math.random(); // draw
      drawn += 1; // add
      parentPort.postMessage(drawn); // post
    }`;

  test('a Worker is a target of its own', async (t) => {
    const main = await debugReplay(t, WITH_WORKER);
    const targets = await (await fetch(`http://${main.server.host}/json`)).json();
    assert.deepEqual(
      targets.map(({ title }) => title),
      ['reprise: run.reprise', 'reprise: run.reprise, Worker 1 main.js'],
    );
    const worker = await attach(t, targets[1].webSocketDebuggerUrl, WITH_WORKER);
    await worker.runTo('post');
    await main.runTo('print');
    const printed = parseFloat(main.recorded.stdout);
    assert.equal(await worker.evaluate('drawn'), printed);
    assert.deepEqual(await worker.trail([BACK]), ['add']);
    assert.equal(await worker.evaluate('drawn + 1'), printed);

    const { url } = await serve(t, main.recorded.file, ['--at', await worker.point()]);
    assert.equal((await attach(t, url, WITH_WORKER)).where(), 'add');
  });

  test('steps go back over a counted stack overflow', async (t) => {
    const client = await debugReplay(
      t,
      `let depth = 0;
      const descend = () => (depth++, descend());
      try {
        descend(); // call
      } catch {
        console.log(depth); // print
      }`,
      { flags: ['--counted'] },
    );
    await client.runTo('print');
    assert.equal(await client.evaluate('depth'), parseInt(client.recorded.stdout));
    assert.deepEqual(await client.trail([BACK, OVER]), ['call', 'print']);
  });

  test('steps go back through a pause that the program made for itself', async (t) => {
    const client = await debugReplay(
      t,
      `const session = new (require('node:inspector').Session)();
      let pauses = 0;
      session.connect();
      session.on('Debugger.paused', () => pauses++);
      session.post('Debugger.enable'); // enable
      debugger; // pause
      console.log(pauses); // print`,
    );
    await client.move(RESUME);
    await client.runTo('print');
    const look = async () => `${client.where()} ${await client.evaluate('pauses')}`;
    assert.equal(await look(), 'print 1');
    assert.deepEqual(await client.trail([BACK, BACK], look), ['pause 0', 'enable 0']);
  });
});
