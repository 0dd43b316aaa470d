// Time and memory while moving about in a long run.
import assert from 'node:assert/strict';
import { eventually } from '../e2e/support/eventually.mjs';
import { randomFrom } from '../e2e/support/programs.mjs';
import { BACK, BACK_INTO, BACK_OUT, INTO, OVER, RESUME } from '../e2e/support/travel.mjs';
import { percentile, pssOfTree, timed } from './measure.mjs';
import { breakAt, openReplay, placeOf, pointOf, record, workload } from './subjects.mjs';

const GO_TO = 'TimeTravel.goTo';
const JUMPS = 60;
const MOVES = 500;
const MEGABYTE = 2 ** 20;

/** Records the long run, and finds evenly spaced points in a server that then stops. */
async function survey(t, seconds) {
  const recording = await record(t, 'churn.js', seconds);
  const client = await openReplay(t, recording.file, ['--at', 'start']);
  await breakAt(client, placeOf(workload('churn.js'), '// round'));
  const points = [];
  while ((await client.move(RESUME)).hitBreakpoints?.length) points.push(await pointOf(client));
  assert.ok(points.length > 0, 'the breakpoint was never hit');
  await client.stop();
  return { ...recording, points };
}

let surveyed;

/** Opening at the end waits for the first pass. The recording is made once, for both rows. */
async function openLongRun(t, { seconds, shared }, args = []) {
  const run = await (surveyed ??= survey(shared, seconds));
  return { ...run, client: await openReplay(t, run.file, ['--at', 'end', ...args]) };
}

export default {
  async goto(t, options) {
    const { client, points, durationMs } = await openLongRun(t, options);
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

  async memory(t, options) {
    const { megabytes } = options;
    const { client, points } = await openLongRun(t, options, ['--memory', `${megabytes}MB`]);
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
