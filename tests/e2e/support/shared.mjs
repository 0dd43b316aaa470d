// Work that several tests need and none changes, such as a recording, is done once. `./dev` names
// a new folder in REPRISE_TEST_SHARED for each run, so that test files share the work too.
import { existsSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const results = new Map();
let root = process.env.REPRISE_TEST_SHARED;

function makeOwnRoot() {
  const folder = mkdtempSync(join(tmpdir(), 'reprise-shared-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

// Two test files may do the same work at once. Each has its own folder, so either result is good.
async function loadOrMake(name, make) {
  root ??= makeOwnRoot();
  const saved = join(root, `${name}.json`);
  if (existsSync(saved)) return JSON.parse(readFileSync(saved, 'utf8'));
  const folder = mkdtempSync(join(root, `${name}-`));
  const result = await make(folder);
  writeFileSync(join(folder, 'result.json'), JSON.stringify(result));
  renameSync(join(folder, 'result.json'), saved);
  return result;
}

/** Returns a folder that `fill` has filled. No test may change it. */
export function sharedFolder(name, fill) {
  root ??= makeOwnRoot();
  const folder = join(root, name);
  if (existsSync(folder)) return folder;
  const draft = mkdtempSync(`${folder}-`);
  fill(draft);
  try {
    renameSync(draft, folder);
  } catch (error) {
    if (error.code !== 'ENOTEMPTY') throw error; // Another test file was quicker.
  }
  return folder;
}

/** Resolves to what `make` gives, which must be JSON. `make` gets a folder that outlives the test. */
export function shared(name, make) {
  if (!results.has(name)) results.set(name, loadOrMake(name, make));
  return results.get(name);
}
