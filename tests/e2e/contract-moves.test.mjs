// What every runtime does over CDP: points, moves, breakpoints, exceptions and the console.
import assert from 'node:assert/strict';
import { describe } from 'node:test';
import { contract } from './support/contract.mjs';
import { eventually } from './support/eventually.mjs';
import {
  BACK,
  BACK_INTO,
  BACK_OUT,
  INTO,
  OUT,
  OVER,
  RESUME,
  REVERSE,
  consoleOf,
  logpoint,
  times,
} from './support/travel.mjs';

describe('points', () => {
  contract('a point means the same in another server', async (t, runtime) => {
    const client = await runtime.debug(t);
    await client.runTo('write', { condition: 'amount == 40' });
    const [point, stack] = [await client.point(), client.stack()];
    const other = await runtime.debug(t, { at: point });
    const look = async () => [await other.point(), other.stack(), await other.evaluate('before')];
    assert.deepEqual(await look(), [point, stack, 60]);
    for (const edge of ['end', 'start']) {
      await other.goTo(edge);
      assert.notEqual(await other.point(), point);
      await other.goTo(point);
      assert.deepEqual(await look(), [point, stack, 60]);
    }
  });

  contract('goTo refuses a point that the run does not have, and stays', async (t, runtime) => {
    const client = await runtime.debug(t);
    await client.runTo('copy');
    const point = await client.point();
    for (const bad of ['noon', '1.0', `${point}x`, '7.0.800', '1.99.800', '1.0.99999999.0.0']) {
      await assert.rejects(client.send('TimeTravel.goTo', { point: bad }), /point|process/, bad);
    }
    assert.equal(await client.point(), point);
  });
});

describe('moves', () => {
  contract('steps go over, into and out, and back again', async (t, runtime) => {
    const client = await runtime.debug(t);
    await client.runTo('call', { condition: 'round == 3' });
    assert.deepEqual(await client.trail([OVER, BACK], 'total'), ['say 60', 'call 30']);
    assert.deepEqual(await client.trail([INTO, OVER, OVER, BACK, BACK_INTO], 'this.cents'), [
      'enter 30',
      'write 30',
      'return 60',
      'write 30',
      'enter 30',
    ]);
    assert.deepEqual(await client.trail([OVER, BACK_OUT]), ['write', 'call']);
    assert.equal(await client.evaluate('account.cents'), 30);
    await client.trail([INTO, OUT]);
    assert.equal(await client.evaluate('account.cents'), 60);
  });

  contract('restartFrame goes to the start of that call', async (t, runtime) => {
    const client = await runtime.debug(t);
    await client.runTo('return', { condition: 'amount == 20' });
    const [{ callFrameId }] = client.pause.callFrames;
    await client.move('Debugger.restartFrame', { callFrameId, mode: 'StepInto' });
    assert.deepEqual([client.where(), await client.evaluate('this.cents')], ['enter', 10]);
  });

  contract('setDirection turns the ordinary moves round', async (t, runtime) => {
    const client = await runtime.debug(t);
    const start = await client.point();
    await client.runTo('return', { condition: 'amount == 20' });
    await client.send('TimeTravel.setDirection', { direction: 'backward' });
    assert.deepEqual(await client.trail([INTO, OVER, OUT]), ['write', 'enter', 'call']);
    await client.move(RESUME);
    assert.equal(await client.point(), start);
    await client.send('TimeTravel.setDirection', { direction: 'forward' });
    await client.runTo('copy');
    await assert.rejects(client.send('TimeTravel.setDirection', { direction: 'up' }), /backward/);
  });

  contract('a move that runs off either end pauses there', async (t, runtime) => {
    const client = await runtime.debug(t);
    const pointsAfter = async (moves) => {
      const points = [];
      for (const move of moves) points.push(await client.move(move).then(client.point));
      return points;
    };
    const first = await client.point();
    assert.deepEqual(await pointsAfter([BACK, BACK_INTO, BACK_OUT, REVERSE]), times(4, first));
    const [last] = await pointsAfter([RESUME]);
    assert.notEqual(last, first);
    assert.deepEqual(await pointsAfter([OVER, INTO, OUT, RESUME]), times(4, last));
    assert.deepEqual(await pointsAfter([REVERSE]), [first]);
  });

  contract('steps pass over a file on the ignore list, in both directions', async (t, runtime) => {
    const client = await runtime.debug(t);
    await client.runTo('relayed');
    const after = await client.point();
    const stepUntil = async (move, goal) => {
      const marks = new Set();
      for (let count = 0; count < 10 && client.where() !== goal; count++) {
        marks.add((await client.trail([move]))[0]);
      }
      assert.equal(client.where(), goal);
      return [marks.has('callback'), marks.has('inRelay')];
    };
    await client.move(BACK);
    assert.deepEqual(await stepUntil(INTO, 'relayed'), [true, true]);

    await client.send('Debugger.setBlackboxPatterns', { patterns: ['/[Rr]elay\\.\\w+$'] });
    await client.goTo(after);
    await client.move(BACK);
    assert.deepEqual(await stepUntil(INTO, 'relayed'), [true, false]);
    await stepUntil(BACK_INTO, 'callback');
    assert.equal((await stepUntil(BACK_INTO, 'relay'))[1], false);
  });

  contract('a step passes over an ignored range of a file', async (t, runtime) => {
    const client = await runtime.debug(t);
    await client.runTo('enter', { condition: 'amount == 20' });
    const [{ location }] = client.pause.callFrames;
    const line = runtime.lineOf('write');
    await client.send('Debugger.setBlackboxedRanges', {
      scriptId: location.scriptId,
      positions: [line - 1, line].map((lineNumber) => ({ lineNumber, columnNumber: 0 })),
    });
    await client.runTo('return');
    assert.deepEqual(await client.trail([BACK]), ['enter']);
  });

  contract('lastChange goes to the write of a field or a variable', async (t, runtime) => {
    const client = await runtime.debug(t);
    const lastChange = (expression) => client.move('TimeTravel.lastChange', { expression });
    await client.runTo('relay');
    const point = await client.point();

    // The same field of `other` is written later.
    await lastChange('account.cents');
    assert.deepEqual([client.where(), await client.evaluate('this.cents')], ['write', 100]);
    await lastChange('this.cents');
    assert.deepEqual([client.where(), await client.evaluate('this.cents')], ['write', 60]);

    await client.goTo(point);
    await lastChange('total');
    assert.deepEqual([client.where(), await client.evaluate('round')], ['call', 5]);
    await assert.rejects(client.send('TimeTravel.lastChange', { expression: 'nothing' }));
  });
});

describe('breakpoints', () => {
  contract('each hit pauses, in both directions', async (t, runtime) => {
    const client = await runtime.debug(t);
    const { id, remove } = await client.breakAt('write');
    assert.deepEqual(
      await client.trail([...times(3, RESUME), REVERSE, REVERSE, RESUME], 'amount'),
      [10, 20, 30, 20, 10, 20].map((amount) => `write ${amount}`),
    );
    assert.deepEqual(client.pause.hitBreakpoints, [id]);
    await client.breakAt('copy');
    await remove();
    assert.deepEqual(await client.trail([RESUME]), ['copy']);
  });

  contract('a condition holds in both directions, and leaves no mark', async (t, runtime) => {
    const client = await runtime.debug(t);
    await client.breakAt('say', { condition: 'account.add(1) > 0 && round % 2 == 1' });
    assert.deepEqual(
      await client.trail([...times(3, RESUME), REVERSE, REVERSE], 'account.cents'),
      [10, 60, 150, 60, 10].map((cents) => `say ${cents}`),
    );
  });

  contract('a syntax error is told at once, and never stops', async (t, runtime) => {
    const client = await runtime.debug(t);
    await client.runTo('call', { condition: 'round == 2' });
    await client.breakAt('say', { condition: 'round ==' });
    await client.breakAt('write', { condition: logpoint('amount +') });
    await eventually(() => {
      const told = consoleOf(client).join('\n');
      assert.ok(told.includes(`breakpoint at ${runtime.locationOf('say')} cannot be parsed`), told);
      assert.ok(told.includes(`logpoint at ${runtime.locationOf('write')} cannot be parsed`), told);
    });
    await client.runTo('call', { condition: 'round == 4' });
  });

  contract('urlRegex is a regular expression of JavaScript', async (t, runtime) => {
    const client = await runtime.debug(t);
    for (const urlRegex of ['(?:l|L)edger\\d*\\.\\w+$', 'edger(?=\\.)\\D+?$']) {
      await client.goTo('start');
      await client.runTo('copy', { urlRegex });
    }
  });

  contract(
    'a urlRegex that is invalid gets an error',
    async (t, runtime) => {
      const client = await runtime.debug(t);
      await assert.rejects(client.breakAt('copy', { urlRegex: 'edger(' }), /setBreakpointByUrl/);
    },
    { only: 'jvm' }, // V8 takes it, and binds nothing
  );

  for (const [state, marks] of [
    ['all', ['throw', 'fail']],
    ['caught', ['throw']],
    ['uncaught', ['fail']],
    ['none', []],
  ]) {
    contract(`the state "${state}" pauses at its throws`, async (t, runtime) => {
      const client = await runtime.debug(t);
      await client.runTo('relayed');
      const from = await client.point();
      await client.send('Debugger.setPauseOnExceptions', { state });
      const throwsOn = async (move) => {
        const seen = [];
        for (let last = await client.point(); ;) {
          const { reason } = await client.move(move);
          const point = await client.point();
          if (point === last || reason !== 'exception') return seen;
          seen.push(client.where());
          last = point;
        }
      };
      assert.deepEqual(await throwsOn(RESUME), marks);
      await client.goTo(from);
      await client.send('Debugger.setPauseOnExceptions', { state: 'none' });
      await client.runTo('draw');
      await client.breakAt('relayed');
      await client.send('Debugger.setPauseOnExceptions', { state });
      assert.deepEqual(await throwsOn(REVERSE), marks.includes('throw') ? ['throw'] : []);
    });
  }

  contract('setSkipAllPauses covers breakpoints and throws', async (t, runtime) => {
    const client = await runtime.debug(t);
    await client.runTo('relayed');
    const from = await client.point();
    await client.move(RESUME);
    const end = await client.point();
    await client.goTo(from);
    await client.breakAt('draw');
    await client.send('Debugger.setPauseOnExceptions', { state: 'all' });
    await client.send('Debugger.setSkipAllPauses', { skip: true });
    await client.move(RESUME);
    assert.equal(await client.point(), end);

    await client.goTo(from);
    await client.send('Debugger.setSkipAllPauses', { skip: false });
    assert.deepEqual(await client.trail([RESUME, RESUME]), ['throw', 'draw']);
  });
});

describe('the console', () => {
  contract('output and logpoints go up to the present', async (t, runtime) => {
    const client = await runtime.debug(t);
    const shows = (...lines) => eventually(() => assert.deepEqual(consoleOf(client), lines));
    await client.runTo('call', { condition: 'round == 3' });
    await shows('round 1', 'round 2');
    const { remove } = await client.breakAt('write', { condition: logpoint('"adds", amount') });
    await shows('adds 10', 'round 1', 'adds 20', 'round 2');
    await client.move(OVER);
    await shows('adds 10', 'round 1', 'adds 20', 'round 2', 'adds 30');
    await client.breakAt('say', { condition: 'round == 1' });
    await client.move(REVERSE);
    await shows('adds 10');
    await remove();
    await shows();
  });

  contract('an evaluation leaves no mark on the run', async (t, runtime) => {
    const client = await runtime.debug(t);
    await client.runTo('say', { condition: 'round == 1' });
    assert.equal(await client.evaluate('account.add(1000)'), 1010);
    await client.runTo('fail');
    assert.equal(await client.evaluate('account.cents'), 150);
    const { stdout } = await runtime.record();
    await eventually(() => assert.deepEqual(consoleOf(client), stdout.trimEnd().split('\n')));
  });

  // js-debug asks for the pid as it attaches, and may later kill that process on this machine.
  contract(
    'only a question for process.pid gets a pid that cannot exist',
    async (t, runtime) => {
      const client = await runtime.debug(t);
      const evaluate = async (expression) =>
        (await client.send('Runtime.evaluate', { expression, returnByValue: true })).result.value;
      const probe =
        "typeof process === 'undefined' || process.pid === undefined ? 'process not defined' : " +
        '({ processId: process.pid, nodeVersion: process.version, architecture: process.arch })';
      assert.ok((await evaluate(probe)).processId > 2 ** 22);
      assert.equal(await evaluate('((subprocess) => subprocess.pid)({ pid: 7 })'), 7);
    },
    { only: 'node' },
  );
});
