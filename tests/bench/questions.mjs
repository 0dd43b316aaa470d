// A print statement that is hit very often.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { REPRISE } from '../e2e/support/command.mjs';
import { watchPeak } from './measure.mjs';
import { placeOf, record, workload } from './subjects.mjs';

const HITS = 100_000;
const MS_PER_HIT = 0.05;

async function logHits(t, hits) {
  const { file, durationMs } = await record(t, 'hot.js', hits);
  const place = `hot.js:${placeOf(workload('hot.js'), '// hot').line}`;
  const started = performance.now();
  const child = spawn(REPRISE, ['log', file, '--json', '--at', place, 'n'], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const [closed, peak] = [once(child, 'close'), watchPeak(child)];
  let count = 0;
  for await (const line of createInterface(child.stdout)) {
    assert.equal(JSON.parse(line).value, count++);
  }
  assert.deepEqual([await closed, count], [[0, null], hits]);
  return { ms: performance.now() - started, durationMs, megabytes: (await peak) / 2 ** 20 };
}

export default {
  async log(t) {
    const { ms, durationMs } = await logHits(t, HITS);
    const limit = 3 * durationMs + HITS * MS_PER_HIT;
    return {
      measured: ms,
      reference: durationMs,
      against: 'run',
      target: '3x + 50 µs a hit',
      limit,
    };
  },

  async 'log-memory'(t) {
    const [few, many] = [await logHits(t, HITS), await logHits(t, 10 * HITS)];
    return {
      measured: many.megabytes,
      reference: few.megabytes,
      against: 'a tenth',
      unit: 'MB',
      target: '1.5x',
      limit: 1.5 * few.megabytes,
    };
  },
};
