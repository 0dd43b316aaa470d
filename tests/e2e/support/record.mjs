// Recordings of programs that no longer exist, so that a replay can only use what is in the file.
import assert from 'node:assert/strict';
import {
  cpSync,
  existsSync,
  mkdirSync,
  readFileSync,
  readdirSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { basename, join } from 'node:path';
import { ROOT, reprise } from './command.mjs';
import { scratch } from './scratch.mjs';
import { shared } from './shared.mjs';

const REPRISE_FAILED = 125;
const MOST_ATTEMPTS = 100;

async function recordUntil(until, args, options) {
  for (let attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
    const result = await reprise(['record', '--force', '--strict', ...args], options);
    assert.notEqual(result.status, REPRISE_FAILED, result.stderr);
    if (until(result)) return result;
  }
  assert.fail(`none of ${MOST_ATTEMPTS} runs satisfied ${until}`);
}

/**
 * Lets `fill` put a project in a new folder, records `argv` there until the result satisfies
 * `until`, and deletes the folder. Resolves to the result of `run`, with `file` and `folder`.
 * The file lies in `parent`, which by default is deleted when the test `t` ends.
 */
export async function recordProject(
  t,
  fill,
  argv,
  { until = () => true, flags = [], parent = scratch(t), ...options } = {},
) {
  const file = join(parent, 'run.reprise');
  const folder = join(parent, 'project');
  mkdirSync(folder);
  await fill(folder);
  const result = await recordUntil(until, [...flags, '-o', file, '--', ...argv], {
    ...options,
    cwd: folder,
  });
  rmSync(folder, { recursive: true });
  return { ...result, file, folder };
}

/** Records a copy of the script at `path`. */
export function recordProgram(t, path, { args = [], ...options } = {}) {
  const name = basename(path);
  const fill = (folder) => cpSync(path, join(folder, name));
  return recordProject(t, fill, ['node', name, ...args], options);
}

/** Records `source` as main.js. */
export function recordSource(t, source, options) {
  const fill = (folder) => writeFileSync(join(folder, 'main.js'), source);
  return recordProject(t, fill, ['node', 'main.js'], options);
}

/** Copies an installed package and all that it needs. */
export function copyPackage(name, folder) {
  const [from, to] = [ROOT, folder].map((base) => join(base, 'node_modules', name));
  if (existsSync(to) || !existsSync(from)) return;
  cpSync(from, to, { recursive: true, verbatimSymlinks: true });
  const manifests = readdirSync(to, { recursive: true }).filter((path) =>
    /^(node_modules\/.*\/)?package\.json$/.test(path),
  );
  for (const manifest of manifests) {
    const { dependencies = {} } = JSON.parse(readFileSync(join(to, manifest)));
    for (const dependency of Object.keys(dependencies)) copyPackage(dependency, folder);
  }
}

/** Records the example's mocha suite, once, until a run ends with `status`: 1 fails, 0 passes. */
export function recordExample(status) {
  const fill = (folder) => {
    cpSync(join(ROOT, 'examples'), join(folder, 'examples'), { recursive: true });
    copyPackage('mocha', folder);
  };
  const argv = ['node', 'node_modules/mocha/bin/mocha.js', 'examples/cart/cart.spec.js'];
  const until = (result) => result.status === status;
  return shared(`example-${status}`, (parent) =>
    recordProject(null, fill, argv, { until, parent }),
  );
}

const withoutOwnMessages = (stderr) => stderr.replace(/reprise: .*\n/g, '');

/** The replay prints and ends as the recording did, and verifies. */
export async function assertReplays({ file, status, stdout, stderr = '' }) {
  const replayed = await reprise(['replay', file]);
  assert.deepEqual([replayed.status, replayed.stdout], [status, stdout], replayed.stderr);
  assert.equal(withoutOwnMessages(replayed.stderr), withoutOwnMessages(stderr));
  const verified = await reprise(['verify', file]);
  assert.equal(verified.status, 0, verified.stderr);
}

export async function infoOf(file, options) {
  const { stdout, stderr } = await reprise(['info', file, '--json'], options);
  assert.equal(stderr, '');
  return JSON.parse(stdout);
}

/** What `record` printed, but for its summary and the secrets that it named. */
export const withoutSummary = (stderr) =>
  stderr.replace(
    /^reprise: (failed: |the command ended with|the run is in|the recording holds).*\n/gm,
    '',
  );
