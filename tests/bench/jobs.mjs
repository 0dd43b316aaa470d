// What a whole job waits for, from the start of `record` to its end, with the options of the recipes.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { REPRISE, run } from '../e2e/support/command.mjs';
import { RUNNER_ARGV, runnerProject } from '../e2e/support/runners.mjs';
import { scratch } from '../e2e/support/scratch.mjs';
import { made, redact } from '../e2e/support/secrets.mjs';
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

const timeRedact = (file) => timed(async () => assert.equal((await redact(file)).status, 0));

/** Resolves to the time of `redact` on a run that has read that many megabytes of varied settings. */
async function timeSearch(t, megabytes) {
  const cwd = scratch(t);
  for (let file = 0; file < 16 * megabytes; file++) {
    const rows = Array.from({ length: 1000 }, (_, id) => ({ id, file, name: 'a row of settings' }));
    writeFileSync(join(cwd, `${file}.json`), JSON.stringify(rows, null, 1));
  }
  const source = `for (const name of fs.readdirSync('.')) fs.readFileSync(name)`;
  await run([REPRISE, 'record', 'node', '-e', source], { cwd, env: { DEPLOY_TOKEN: made('job') } });
  return timeRedact(join(cwd, 'run.reprise'));
}

async function timeJob(t, status, ratio, { redacts = false } = {}) {
  const cwd = scratch(t);
  runnerProject(SUITE)(cwd);
  const plain = [...RUNNER_ARGV.mocha, '--timeout=0'];
  const recorded = [REPRISE, 'record', '--force', '--keep', 'flaky', '--', ...plain];
  const env = { STATUS: String(status), DEPLOY_TOKEN: made('job'), NODE_EXTRA_CA_CERTS: undefined };
  const time = (argv) =>
    timed(async () => assert.equal((await run(argv, { cwd, env })).status, status));
  const [ratios, plains] = [[], []];
  for (let pair = 0; pair < PAIRS; pair++) {
    plains.push(await time(plain));
    const job = (await time(recorded)) + (redacts ? await timeRedact(join(cwd, 'run.reprise')) : 0);
    ratios.push(job / plains.at(-1));
  }
  const reference = percentile(plains, 50);
  const measured = reference * percentile(ratios, 50);
  return { measured, reference, against: 'plain', limit: ratio * reference, target: `${ratio}x` };
}

export default {
  'job-green': (t) => timeJob(t, 0, 1.1),
  'job-red': (t) => timeJob(t, 1, 1.3),
  'job-redact': (t) => timeJob(t, 1, 2.8, { redacts: true }),

  async 'redact-growth'(t) {
    const [reference, measured] = [await timeSearch(t, 30), await timeSearch(t, 300)];
    return { measured, reference, against: 'a tenth', target: '10x', limit: 10 * reference };
  },
};
