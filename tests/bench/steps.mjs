// A step back against a step forwards in live Node, over the same statements.
import { createRequire } from 'node:module';
import { BACK, OVER } from '../e2e/support/travel.mjs';
import { percentile, timed } from './measure.mjs';
import { openLive, openReplay, placeOf, record, runTo, workload } from './subjects.mjs';

const STEPS = 21;
const ALLOWANCE_MS = 30;

async function medianOf(client, move) {
  const samples = [];
  while (samples.length < STEPS) samples.push(await timed(() => client.move(move)));
  return percentile(samples, 50);
}

async function compareSteps(t, name, place, condition) {
  const live = await openLive(t, name);
  await runTo(live, place, condition);
  const liveMs = await medianOf(live, OVER);

  const { file } = await record(t, name);
  const replay = await openReplay(t, file, ['--at', 'start']);
  await runTo(replay, place, condition);
  await medianOf(replay, OVER);
  // Going away and back forgets the steps, so that those back are searched for and not just undone.
  const { point } = await replay.send('TimeTravel.getPoint');
  await replay.move('TimeTravel.reverse');
  await replay.move('TimeTravel.goTo', { point });
  return {
    measured: await medianOf(replay, BACK),
    reference: liveMs,
    against: 'live step',
    limit: liveMs + ALLOWANCE_MS,
    target: `live + ${ALLOWANCE_MS} ms`,
  };
}

export default {
  'step-small': (t) =>
    compareSteps(t, 'sums.js', placeOf(workload('sums.js'), '// turn'), 'i === 500'),

  'step-tsc'(t) {
    const compiler = createRequire(import.meta.url).resolve('typescript');
    const { path, line } = placeOf(compiler, 'function checkInterfaceDeclaration(');
    // A breakpoint on the heading would belong to the function around it.
    return compareSteps(t, 'check.js', { path, line: line + 1 });
  },
};
