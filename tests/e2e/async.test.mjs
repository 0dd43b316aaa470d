// Going back through awaits, generators and callbacks, and to the start of a call.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { recordProject } from './support/record.mjs';
import { serve } from './support/server.mjs';
import { BACK, BACK_OUT, RESUME, REVERSE, attach, debugReplay, times } from './support/travel.mjs';

const WORKERS = `const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
async function work(name) {
  let rounds = 0; // begin
  while (rounds < 40) {
    rounds++; // count
    await (rounds % 8 ? null : sleep(1)); // wait
  }
  return name; // finish
}
async function main() {
  const first = work('first'); // first
  const second = work('second'); // second
  await Promise.all([first, second]); // both
  console.log('done'); // print
}
setTimeout(main); // schedule
`;

const CALLBACKS = `const fs = require('node:fs');
function first() {
  console.log('first'); // inFirst
}
function second() {
  process.nextTick(() => { // tick
    console.log('tick'); // inTick
  });
}
setTimeout(first, 1); // timeout
setTimeout(second, 2); // otherTimeout
setImmediate(() => { // immediate
  console.log('immediate'); // inImmediate
});
Promise.resolve().then(() => { // then
  console.log('then'); // inThen
});
queueMicrotask(() => { // microtask
  console.log('microtask'); // inMicrotask
});
fs.readFile(__filename, () => { // read
  console.log('read'); // inRead
});
`;

describe('across an await or a yield', { concurrency: 2 }, () => {
  test('a step back stays in that call of the function', async (t) => {
    const client = await debugReplay(t, WORKERS);
    await client.runTo('count', 'name === "first" && rounds === 17');
    const look = async () => `${client.where()} ${await client.evaluate('name + " " + rounds')}`;
    const trail = await client.trail(times(9, BACK), look);
    assert.deepEqual(
      trail.filter((seen) => seen.startsWith('count')),
      ['count first 16', 'count first 15', 'count first 14'].slice(0, trail.length / 3),
    );
    assert.ok(
      trail.every((seen) => seen.includes(' first ')),
      `${trail}`,
    );
  });

  test('a step back out goes to the call that began it', async (t) => {
    const client = await debugReplay(t, WORKERS);
    await client.runTo('finish', 'name === "second"');
    assert.deepEqual(await client.trail([BACK_OUT, BACK_OUT]), ['second', 'schedule']);
  });

  test('a generator keeps its own steps, and is left for what resumed it', async (t) => {
    const client = await debugReplay(
      t,
      `function* count(name) {
        yield 1; // one
        yield 2; // two
        return name; // last
      }
      const [a, b] = [count('a'), count('b')];
      a.next(); // firstOfA
      b.next();
      a.next();
      b.next();
      b.next();
      a.next(); // lastOfA`,
    );
    await client.runTo('last', 'name === "a"');
    const last = await client.point();
    const look = async () => `${client.where()} ${await client.evaluate('name')}`;
    assert.deepEqual(await client.trail([BACK, BACK], look), ['two a', 'one a']);
    assert.deepEqual(await client.trail([BACK]), ['firstOfA']);
    await client.move('TimeTravel.goTo', { point: last });
    assert.deepEqual(await client.trail([BACK_OUT]), ['lastOfA']);
  });

  test('a module steps back over its own await, through eval and a vm context', async (t) => {
    const source = `import vm from 'node:vm';
      const made = eval('1 + 1'); // evaluate
      const context = vm.createContext({ made }); // context
      await vm.runInContext('(async () => { await null; made++; })()', context); // run
      console.log(context.made); // print`;
    const fill = (folder) => {
      writeFileSync(join(folder, 'package.json'), '{"type": "module"}');
      writeFileSync(join(folder, 'main.js'), source);
    };
    const { file } = await recordProject(t, fill, ['node', 'main.js']);
    const client = await attach(t, (await serve(t, file)).url, source);
    await client.runTo('print');
    assert.deepEqual(await client.trail(times(3, BACK)), ['run', 'context', 'evaluate']);
  });

  test('rejections pause in both directions', async (t) => {
    const client = await debugReplay(
      t,
      `async function refuse(word) {
        await null;
        throw new Error(word); // refuse
      }
      refuse('one').catch(() => refuse('two').catch(() => {}));`,
    );
    await client.send('Debugger.setPauseOnExceptions', { state: 'all' });
    const look = async () => `${client.where()} ${await client.evaluate('word')}`;
    assert.deepEqual(await client.trail([RESUME, RESUME, REVERSE], look), [
      'refuse one',
      'refuse two',
      'refuse one',
    ]);
  });
});

describe('callbacks', { concurrency: 2 }, () => {
  test('are left for where they were scheduled', async (t) => {
    const client = await debugReplay(t, CALLBACKS);
    const start = await client.point();
    for (const [inside, ...origins] of [
      ['inFirst', 'timeout'],
      ['inTick', 'tick', 'otherTimeout'],
      ['inImmediate', 'immediate'],
      ['inThen', 'then'],
      ['inMicrotask', 'microtask'],
      ['inRead', 'read'],
    ]) {
      await client.move('TimeTravel.goTo', { point: start });
      await client.runTo(inside);
      const point = await client.point();
      assert.deepEqual(await client.trail(times(origins.length, BACK_OUT)), origins);
      await client.move('TimeTravel.goTo', { point });
      assert.deepEqual(await client.trail([BACK]), [origins[0]]);
    }
  });

  test('have async stack traces, however often they have awaited', async (t) => {
    const client = await debugReplay(t, WORKERS);
    await client.send('Debugger.setAsyncCallStackDepth', { maxDepth: 32 });
    await client.runTo('finish', 'name === "second"');
    const links = [];
    for (let link = client.pause.asyncStackTrace; link; link = link.parent) {
      links.push([link.description, link.callFrames[0].lineNumber + 1]);
    }
    assert.deepEqual(links, [
      ['await', 12],
      ['setTimeout', 16],
    ]);
    await client.send('Debugger.setAsyncCallStackDepth', { maxDepth: 0 });
    assert.equal((await client.move(BACK)).asyncStackTrace, undefined);
  });
});

describe('restartFrame', { concurrency: 2 }, () => {
  const restart = (client, frame) =>
    client.move('Debugger.restartFrame', {
      callFrameId: client.pause.callFrames[frame].callFrameId,
      mode: 'StepInto',
    });

  test('goes to the first statement of that call, with the state that it had then', async (t) => {
    const client = await debugReplay(
      t,
      `const seen = [];
      function note(item) {
        seen.push(item); // push
        item *= 10;
        return item; // noted
      }
      function noteAll(items) {
        seen.push('all'); // all
        items.forEach(note);
      }
      noteAll([1]);
      noteAll([2, 3, 4]);`,
    );
    await client.runTo('noted', 'item === 30');
    await restart(client, 0);
    assert.equal(client.where(), 'push');
    assert.deepEqual(await client.evaluate('[item, seen]'), [3, ['all', 1, 'all', 2]]);
    await restart(client, 1);
    assert.equal(client.where(), 'all');
    assert.deepEqual(await client.evaluate('seen'), ['all', 1]);
    await assert.rejects(client.send('Debugger.restartFrame', { callFrameId: '1.1.99' }), /frame/);
  });

  test('goes back across awaits', async (t) => {
    const client = await debugReplay(t, WORKERS);
    await client.runTo('finish', 'name === "first"');
    assert.ok(client.pause.callFrames[0].canBeRestarted);
    await restart(client, 0);
    assert.deepEqual([client.where(), await client.evaluate('name')], ['begin', 'first']);
  });
});
