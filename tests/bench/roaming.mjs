// Time and memory while moving about in a long run.
import assert from 'node:assert/strict';
import { eventually } from '../e2e/support/eventually.mjs';
import { randomFrom } from '../e2e/support/programs.mjs';
import { infoOf } from '../e2e/support/record.mjs';
import { BACK, BACK_INTO, BACK_OUT, INTO, OVER, RESUME } from '../e2e/support/travel.mjs';
import { percentile, pssOfTree, timed } from './measure.mjs';
import { breakAt, openReplay, placeOf, pointOf, record, workload } from './subjects.mjs';

const GO_TO = 'TimeTravel.goTo';
const JUMPS = 40;
const MOVES = 500;
const MEGABYTE = 2 ** 20;

// A run of five minutes that is busy throughout would make this take hours.
const BUSY_SHARE = 0.1;
const BUSY_SECONDS = 20;

/** Records the long run, and finds evenly spaced points on the way to its end. */
async function openLongRun(t, workloadArgs, args = []) {
  const { file, durationMs } = await record(t, 'churn.js', ...workloadArgs);
  const client = await openReplay(t, file, ['--at', 'start', ...args]);
  await breakAt(client, placeOf(workload('churn.js'), '// round'));
  const points = [];
  while ((await client.move(RESUME)).hitBreakpoints?.length) points.push(await pointOf(client));
  assert.ok(points.length > 0, 'the breakpoint was never hit');
  await client.send('Debugger.disable');
  await client.move('Debugger.enable');
  return { client, points, durationMs };
}

export default {
  async goto(t, { seconds }) {
    const { client, points, durationMs } = await openLongRun(t, [Math.min(seconds, BUSY_SECONDS)]);
    const samples = [];
    for (const point of randomFrom(1).shuffle(points).slice(0, JUMPS)) {
      samples.push(await timed(() => client.move(GO_TO, { point })));
    }
    return {
      measured: percentile(samples, 95),
      reference: durationMs,
      against: 'run',
      limit: Math.max(durationMs / 20, 200),
      target: '0.05x or 200 ms',
    };
  },

  async 'goto-process'(t) {
    const { file, durationMs } = await record(t, 'siblings.js');
    const points = (await infoOf(file)).failures.map(({ point }) => point);
    assert.equal(points.length, 2);
    const client = await openReplay(t, file);
    await client.move(GO_TO, { point: points[1] });
    const samples = [];
    for (let count = 0; count < JUMPS; count++) {
      samples.push(await timed(() => client.move(GO_TO, { point: points[count % 2] })));
    }
    return {
      measured: percentile(samples, 95),
      reference: durationMs,
      against: 'run',
      limit: Math.max(durationMs / 20, 200),
      target: '0.05x or 200 ms',
    };
  },

  async memory(t, { seconds, megabytes }) {
    const { client, points } = await openLongRun(
      t,
      [seconds, BUSY_SHARE],
      ['--memory', `${megabytes}MB`],
    );
    const random = randomFrom(2);
    for (let count = 0; count < MOVES; count++) {
      const move = random.pick([GO_TO, GO_TO, INTO, OVER, BACK, BACK_INTO, BACK_OUT]);
      await client.move(move, move === GO_TO ? { point: random.pick(points) } : {});
    }
    return {
      measured: (await eventually(() => pssOfTree(client.pid))) / MEGABYTE,
      reference: megabytes,
      against: 'budget',
      unit: 'MB',
      limit: megabytes,
      target: '1x',
    };
  },
};
