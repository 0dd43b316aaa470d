// Records and verifies each test file in a folder, and tallies why those that do not, fail.
//
//   node tests/tools/survey.mjs [--jobs N] [--seconds N] FOLDER-OR-FILE...
//
// A file counts only if it passes unrecorded. It is run as `node FILE`, in the current directory.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { REPRISE } from '../e2e/support/command.mjs';

const EXACT = 'records and verifies';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    jobs: { type: 'string', default: String(os.availableParallelism()) },
    seconds: { type: 'string', default: '30' },
  },
});

/** Runs in a process group of its own, since a test may signal its group or leave children. */
async function run(argv, job) {
  const env = { ...process.env, TEST_SERIAL_ID: String(job) };
  const options = { env, detached: true, stdio: ['ignore', 'ignore', 'pipe'] };
  const child = spawn(argv[0], argv.slice(1), options);
  let stderr = '';
  child.stderr.setEncoding('utf8').on('data', (text) => (stderr += text));
  const killGroup = () => {
    try {
      process.kill(-child.pid, 'SIGKILL');
    } catch {
      // It has ended.
    }
    child.stderr.destroy();
  };
  const timer = setTimeout(killGroup, Number(values.seconds) * 1000);
  const [status] = await once(child, 'close');
  clearTimeout(timer);
  killGroup();
  return { status, complaint: /^reprise: (.*)/m.exec(stderr)?.[1] };
}

async function outcomeOf(test, recording, job) {
  if ((await run([process.execPath, test], job)).status !== 0) return undefined;
  const record = [REPRISE, 'record', '--force', '-o', recording, '--', process.execPath, test];
  const recorded = await run(record, job);
  if (recorded.status !== 0) return 'fails or hangs while recorded';
  const verified = await run([REPRISE, 'verify', recording], job);
  if (verified.status === 0) return EXACT;
  const cause = recorded.complaint ?? verified.complaint ?? 'the replay takes too long';
  return cause.replace(/\b(0x[0-9a-f]+|\d+)\b/g, 'N').replace(/"[^"]*"/g, '"…"');
}

const tests = positionals.flatMap((entry) =>
  fs.statSync(entry).isDirectory()
    ? fs
        .readdirSync(entry)
        .filter((name) => /\.[cm]?js$/.test(name))
        .map((name) => path.join(entry, name))
    : [entry],
);
const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'reprise-survey-'));
const byOutcome = new Map();

async function work(job) {
  for (let test; (test = tests.shift());) {
    const outcome = await outcomeOf(test, path.join(folder, `${job}.reprise`), job);
    if (outcome === undefined) continue;
    if (outcome !== EXACT) console.error(`${test}: ${outcome}`);
    byOutcome.set(outcome, (byOutcome.get(outcome) ?? 0) + 1);
  }
}

await Promise.all(Array.from({ length: Number(values.jobs) }, (_, job) => work(job)));
fs.rmSync(folder, { recursive: true });

const total = [...byOutcome.values()].reduce((sum, count) => sum + count, 0);
console.log(`Of ${total} files that pass unrecorded:`);
for (const [outcome, count] of [...byOutcome].sort((a, b) => b[1] - a[1])) {
  const share = ((100 * count) / total).toFixed(1);
  console.log(`${String(count).padStart(6)} ${share.padStart(5)}%  ${outcome}`);
}
process.exitCode = total && byOutcome.get(EXACT) === total ? 0 : 1;
