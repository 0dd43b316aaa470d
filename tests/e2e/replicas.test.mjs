// The replay processes behind a server: the first pass, the memory that they take, and their deaths.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { describe, test } from 'node:test';
import { reprise } from './support/command.mjs';
import { eventually } from './support/eventually.mjs';
import { recordSource } from './support/record.mjs';
import { serve } from './support/server.mjs';
import {
  BACK,
  RESUME,
  REVERSE,
  attach,
  debugReplay,
  descendantsOf,
  isRunning,
} from './support/travel.mjs';

// Each round changes every page of a 32 MB buffer, so no two checkpoints share it.
const ROUNDS = `const pages = new Uint8Array(32 << 20); // start
function scribble(round) {
  for (let i = 0; i < pages.length; i += 64) pages[i] = round;
}
for (let round = 1; round <= 30; round++) {
  scribble(round); // scribble
}
const late = eval('() => {\\n  return pages[0];\\n}\\n//# sourceURL=late.js');
console.log(late()); // print
`;

function replicasOf({ server }) {
  return descendantsOf(server.command.child.pid).filter(isRunning);
}

function kill(pid) {
  try {
    process.kill(pid, 'SIGKILL');
  } catch {
    // The server has ended it meanwhile.
  }
}

function megabytesOf(pid) {
  const rollup = readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8');
  return Number(/^Pss: +(\d+)/m.exec(rollup)?.[1] ?? 0) / 1024;
}

describe('replay processes', { concurrency: 2 }, () => {
  test('a breakpoint in a script that the first pass has yet to meet is hit', async (t) => {
    const client = await debugReplay(t, ROUNDS);
    const { breakpointId, locations } = await client.send('Debugger.setBreakpointByUrl', {
      url: 'late.js',
      lineNumber: 1,
    });
    assert.deepEqual((await client.move(RESUME)).hitBreakpoints, [breakpointId]);
    const resolved = client.events.filter(({ method }) => method === 'Debugger.breakpointResolved');
    assert.deepEqual(
      [...locations, ...resolved.map(({ params }) => params.location)],
      [client.pause.callFrames[0].location],
    );
  });

  test('stay inside the memory that they are given', async (t) => {
    const { file } = await recordSource(t, ROUNDS);
    const server = await serve(t, file, ['--memory', '400MB']);
    const client = Object.assign(await attach(t, server.url, ROUNDS), { server });
    await client.runTo('print');
    await client.breakAt('scribble', 'round % 10 === 0');
    assert.deepEqual(
      await client.trail([REVERSE, REVERSE], () => client.evaluate('pages[0]')),
      [29, 19],
    );
    await eventually(() => {
      const megabytes = replicasOf(client).reduce((sum, pid) => sum + megabytesOf(pid), 0);
      assert.ok(megabytes > 32 && megabytes < 400, `${megabytes} MB`);
    });
  });

  test('--memory takes sizes as people write them', async (t) => {
    const { file } = await recordSource(t, 'console.log(1);');
    for (const size of ['1.5G', '512 mb', '1GiB']) await serve(t, file, ['--memory', size]);
    for (const [size, reason] of [
      ['plenty', /takes a size such as/],
      ['-1GB', /takes a size such as/],
      ['512', /at least 64MB/],
    ]) {
      const { status, stderr } = await reprise(['debug', file, `--memory=${size}`]);
      assert.equal(status, 125);
      assert.match(stderr, reason);
    }
  });

  test('are replaced unnoticed when they are killed', async (t) => {
    const client = await debugReplay(t, ROUNDS);
    replicasOf(client).forEach(kill);
    await client.runTo('scribble', 'round === 20');

    const { result } = await client.type('({ inner: [round] })');
    const seen = client.events.length;
    replicasOf(client).forEach(kill);
    const properties = await client.send('Runtime.getProperties', { objectId: result.objectId });
    assert.equal(properties.result[0].name, 'inner');
    assert.ok(client.events.slice(seen).every(({ method }) => method !== 'Debugger.paused'));

    replicasOf(client).forEach(kill);
    await client.runTo('print');
    assert.equal(await client.evaluate('pages[0]'), 30);
    await client.move(BACK);
    assert.doesNotMatch(client.server.command.stderr, /diverged|died|could not/);
  });

  test('go back through a breakpoint that is hit a million times', async (t) => {
    const client = await debugReplay(
      t,
      `let sum = 0;
      for (let i = 0; i < 1e6; i++) {
        sum += i; // add
      }
      console.log(sum); // print`,
    );
    await client.runTo('print');
    const remove = await client.breakAt('add');
    const look = () => client.evaluate('i');
    assert.deepEqual(
      await client.trail([REVERSE, REVERSE, RESUME], look),
      [999999, 999998, 999999],
    );
    await remove();
    await client.breakAt('add', 'i % 5000 === 0');
    assert.deepEqual(
      await client.trail([REVERSE, REVERSE, RESUME], look),
      [995000, 990000, 995000],
    );
  });

  test('a condition that is hit often sees what it would have the first time', async (t) => {
    const client = await debugReplay(
      t,
      `let outer = 0.5;
      const twice = (n) => 2 * n;
      class Counter {
        count = 0;
        get double() { return twice(this.count); }
        bump(label) {
          const inner = () => {
            outer += this.count >= 0; // inner
          };
          inner();
          this.count++; // bump
        }
      }
      const counter = new Counter();
      for (let i = 0; i < 300; i++) counter.bump('n' + i);
      console.log(outer, counter.count); // print`,
    );
    await client.runTo('print');
    const point = await client.point();
    for (const [line, condition] of [
      ['bump', 'this.count === 100'],
      ['bump', 'label.endsWith("n100") && typeof Math.PI === "number"'],
      ['inner', 'this.count === 100 && outer === 100.5'],
      ['bump', 'this.double === 200'],
      ['bump', 'twice(this.count) === 200'],
      ['bump', '++this.count === 101'],
      ['bump', 'const n = this.count; n === 100'],
      ['bump', '(this.count === 100 ? this : null).count'],
    ]) {
      await client.move('TimeTravel.goTo', { point });
      const remove = await client.breakAt(line, condition);
      await client.move(REVERSE);
      assert.equal(await client.evaluate('this.count'), 100, condition);
      await remove();
    }
  });

  test('a long search can be interrupted, and pauses on its way', async (t) => {
    const client = await debugReplay(
      t,
      `let sum = 0;
      for (let i = 0; i < 3e7; i++) {
        sum += i; // add
      }
      console.log(sum); // print`,
    );
    await client.runTo('print');
    await client.breakAt('add', 'Math.random() > 2');
    const paused = client.event('Debugger.paused');
    await client.send(REVERSE);
    await client.send('Debugger.pause');
    client.pause = await paused;
    assert.ok((await client.evaluate('sum')) > 0);
  });
});
