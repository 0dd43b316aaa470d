// Measures how fast going back is, its memory, and a large library. Exits with 1 if a row fails or
// misses its target.
import { parseArgs } from 'node:util';
import { isMet, printFailure, printHeading, printResult } from './table.mjs';

// The tests' limit on a wait is shorter than the long run, and is read when their modules load.
process.env.REPRISE_PATIENCE_MS ??= String(30 * 60_000);
const ROWS = {};
for (const file of ['steps', 'opening', 'roaming', 'searches', 'questions', 'library']) {
  Object.assign(ROWS, (await import(`./${file}.mjs`)).default);
}

const USAGE = `usage: ./dev bench [--seconds N] [--megabytes N] [--at WHERE] [ROW...]

  --seconds N    the length of the long run (300), and the most for the wait and the long call
  --megabytes N  the budget in the memory row (2048)
  --at WHERE     where the open rows pause, instead of at the failure

Rows: ${Object.keys(ROWS).join(' ')}`;

function readArguments() {
  try {
    const { values, positionals } = parseArgs({
      allowPositionals: true,
      options: {
        seconds: { type: 'string', default: '300' },
        megabytes: { type: 'string', default: '2048' },
        at: { type: 'string' },
      },
    });
    const [seconds, megabytes] = [values.seconds, values.megabytes].map(Number);
    if (seconds > 0 && megabytes > 0 && positionals.every((name) => Object.hasOwn(ROWS, name))) {
      const names = positionals.length > 0 ? positionals : Object.keys(ROWS);
      return { names, seconds, megabytes, at: values.at };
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
printHeading();
for (const name of names) {
  await withScope(async (t) => {
    const result = await ROWS[name](t, options);
    printResult(name, result);
    if (!isMet(result)) process.exitCode = 1;
  }).catch((error) => {
    printFailure(name, error);
    process.exitCode = 1;
  });
}
