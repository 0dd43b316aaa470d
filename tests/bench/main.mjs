// Measures what recording costs, how fast going back is, and a large library. Exits with 1 if a row
// fails or misses its target.
import { parseArgs } from 'node:util';
import { isMet, printFailure, printHeading, printResult } from './table.mjs';

// The tests' limit on a wait is shorter than the long run, and is read when their modules load.
process.env.REPRISE_PATIENCE_MS ??= String(30 * 60_000);
const { OVERHEAD_ROWS, measureOverhead } = await import('./overhead.mjs');
const ROWS = {};
for (const file of [
  'jobs',
  'growth',
  'steps',
  'opening',
  'roaming',
  'searches',
  'questions',
  'causes',
  'tests',
  'page',
  'java',
  'library',
]) {
  Object.assign(ROWS, (await import(`./${file}.mjs`)).default);
}

const NAMES = [...OVERHEAD_ROWS, ...Object.keys(ROWS)];

const USAGE = `usage: ./dev bench [--seconds N] [--megabytes N] [--at WHERE] [--suite DIR] [ROW...]

  --seconds N    the length of the long run (300), and the most for the wait and the long call
  --megabytes N  the budget in the memory row (2048)
  --at WHERE     where the open rows pause, instead of at the failure
  --suite DIR    a project whose \`npm test\` is the suite row

Rows: ${NAMES.join(' ')}`;

function readArguments() {
  try {
    const { values, positionals } = parseArgs({
      allowPositionals: true,
      options: {
        seconds: { type: 'string', default: '300' },
        megabytes: { type: 'string', default: '2048' },
        at: { type: 'string' },
        suite: { type: 'string' },
      },
    });
    const [seconds, megabytes] = [values.seconds, values.megabytes].map(Number);
    if (seconds > 0 && megabytes > 0 && positionals.every((name) => NAMES.includes(name))) {
      const names = positionals.length > 0 ? positionals : NAMES;
      return { names, seconds, megabytes, at: values.at, suite: values.suite };
    }
  } catch (error) {
    console.error(error.message);
  }
  console.error(USAGE);
  process.exit(2);
}

/** Stands in for a test, which is what the tests' support modules clean up after. */
async function withScope(work) {
  const cleanups = [];
  try {
    await work({ after: (cleanup) => cleanups.unshift(cleanup) });
  } finally {
    for (const cleanup of cleanups) await cleanup();
  }
}

const { names, ...options } = readArguments();
const costs = names.filter((name) => OVERHEAD_ROWS.includes(name));
const others = names.filter((name) => !costs.includes(name));
if (costs.length > 0) {
  await withScope(async (t) => {
    if (!(await measureOverhead(t, costs, options.suite))) process.exitCode = 1;
  });
}
if (others.length > 0) printHeading();
for (const name of others) {
  await withScope(async (t) => {
    const result = await ROWS[name](t, options);
    printResult(name, result);
    if (!isMet(result)) process.exitCode = 1;
  }).catch((error) => {
    printFailure(name, error);
    process.exitCode = 1;
  });
}
