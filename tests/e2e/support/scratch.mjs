import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Makes an empty folder, which is deleted when the test `t` ends. */
export function scratch(t) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'reprise-')));
  t.after(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
