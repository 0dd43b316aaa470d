// What a whole job waits for, from the start of `record` to its end, with the options of the recipes.
import assert from 'node:assert/strict';
import { REPRISE, run } from '../e2e/support/command.mjs';
import { RUNNER_ARGV, runnerProject } from '../e2e/support/runners.mjs';
import { scratch } from '../e2e/support/scratch.mjs';
import { percentile, timed } from './measure.mjs';

const PAIRS = 5;

// Its last test decides, so a search for the failure would have to replay all of it.
const SUITE = `const assert = require('node:assert'), zlib = require('node:zlib');
for (let page = 0; page < 200; page++)
  it('stores page ' + page, async () => {
    const rows = Array.from({ length: 8000 }, (_, id) => ({ id, name: 'row ' + id * page }));
    const packed = await new Promise((done) => zlib.gzip(JSON.stringify(rows), (_, data) => done(data)));
    assert.equal(JSON.parse(zlib.gunzipSync(packed)).length, rows.length);
  });
it('ends', () => assert.equal(process.env.STATUS, '0'));`;

async function timeJob(t, status, ratio) {
  const cwd = scratch(t);
  runnerProject(SUITE)(cwd);
  const plain = [...RUNNER_ARGV.mocha, '--timeout=0'];
  const recorded = [REPRISE, 'record', '--keep', 'flaky', '--', ...plain];
  const env = { STATUS: String(status), NODE_EXTRA_CA_CERTS: undefined };
  const time = (argv) =>
    timed(async () => assert.equal((await run(argv, { cwd, env })).status, status));
  const [ratios, plains] = [[], []];
  for (let pair = 0; pair < PAIRS; pair++) {
    plains.push(await time(plain));
    ratios.push((await time(recorded)) / plains.at(-1));
  }
  const reference = percentile(plains, 50);
  const measured = reference * percentile(ratios, 50);
  return { measured, reference, against: 'plain', limit: ratio * reference, target: `${ratio}x` };
}

export default {
  'job-green': (t) => timeJob(t, 0, 1.1),
  'job-red': (t) => timeJob(t, 1, 1.3),
};
