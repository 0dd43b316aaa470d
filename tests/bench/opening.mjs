// From starting `debug` to the pause at a failure at the very end of a run.
import assert from 'node:assert/strict';
import { timed } from './measure.mjs';
import { openReplay, placeOf, record, workload } from './subjects.mjs';

const LONGEST_WAIT_SECONDS = 20;

async function timeOpening(t, { at }, most, name, ...args) {
  const { file, durationMs } = await record(t, name, ...args);
  let client;
  const measured = await timed(async () => {
    client = await openReplay(t, file, at ? ['--at', at] : []);
  });
  const { line } = placeOf(workload(name), 'throw new Error');
  if (!at) assert.equal(client.line, line, 'it did not open at the failure');
  return {
    measured,
    reference: durationMs,
    against: 'run',
    limit: most * durationMs,
    target: `${most}x`,
  };
}

export default {
  'open-tsc': (t, options) => timeOpening(t, options, 2.5, 'check.js'),

  'open-http': (t, options) => timeOpening(t, options, 2.5, 'echo.js'),

  'open-waiting': (t, options) =>
    timeOpening(t, options, 0.25, 'wait.js', Math.min(options.seconds, LONGEST_WAIT_SECONDS)),
};
