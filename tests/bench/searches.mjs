// Backward moves that have a lot of the run to look through. They have no fixed target.
import assert from 'node:assert/strict';
import { BACK, REVERSE } from '../e2e/support/travel.mjs';
import { timed } from './measure.mjs';
import { breakAt, openReplay, placeOf, record, runTo, workload } from './subjects.mjs';

const LONGEST_CALL_SECONDS = 60;

async function openAfter(t, name, ...args) {
  const { file, durationMs } = await record(t, name, ...args);
  const client = await openReplay(t, file, ['--at', 'start']);
  await runTo(client, placeOf(workload(name), '// after'));
  return { client, run: { reference: durationMs, against: 'run' } };
}

async function reverseToHotLine(t, expected, condition) {
  const { client, run } = await openAfter(t, 'hot.js');
  await breakAt(client, placeOf(workload('hot.js'), '// hot'), condition);
  const measured = await timed(() => client.move(REVERSE));
  assert.equal(await client.evaluate('n'), expected);
  return { measured, ...run };
}

export default {
  'reverse-hot': (t) => reverseToHotLine(t, 999_999),

  'reverse-condition': (t) => reverseToHotLine(t, 500_000, 'n === 500000'),

  async 'back-over-call'(t, { seconds }) {
    const name = 'long-call.js';
    const { client, run } = await openAfter(t, name, Math.min(seconds, LONGEST_CALL_SECONDS));
    const measured = await timed(() => client.move(BACK));
    assert.equal(client.line, placeOf(workload(name), '// call').line);
    return { measured, ...run };
  },
};
