// A replay needs the very Node that was recorded: from this machine, or packed into the file.
import assert from 'node:assert/strict';
import { copyFileSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { reprise } from './support/command.mjs';
import { infoOf, recordProject } from './support/record.mjs';
import { scratch } from './support/scratch.mjs';

const VERSION = process.versions.node;
const PROGRAM = ['./node', '-e', 'console.log(Math.random()); throw new Error("no")'];
const withNode = (folder) => copyFileSync(process.execPath, join(folder, 'node'));

const bareMachine = (HOME) => ({
  env: {
    HOME,
    PATH: '/nowhere',
    NVM_DIR: '',
    FNM_DIR: '',
    VOLTA_HOME: '',
    XDG_DATA_HOME: '',
    XDG_CONFIG_HOME: '',
  },
});

test('a Node that has moved is found, or named, and can be packed', async (t) => {
  const { file, stdout } = await recordProject(t, withNode, PROGRAM);
  const home = scratch(t);
  const replay = (...flags) => reprise(['replay', file, ...flags], bareMachine(home));
  const missing = await replay();
  assert.equal(missing.status, 125);
  assert.ok(missing.stderr.includes(`\`nvm install ${VERSION}\``), missing.stderr);
  assert.match((await replay('--runtime', '/bin/sh')).stderr, /which is not \/bin\/sh/);

  let node = join(home, 'node');
  withNode(home);
  assert.equal((await replay('--runtime', home)).stdout, stdout);
  for (const place of [
    `.nvm/versions/node/v${VERSION}/bin/node`,
    `.local/share/fnm/node-versions/v${VERSION}/installation/bin/node`,
    `.volta/tools/image/node/${VERSION}/bin/node`,
  ]) {
    mkdirSync(dirname(join(home, place)), { recursive: true });
    renameSync(node, (node = join(home, place)));
    assert.equal((await replay()).stdout, stdout, place);
  }

  const { failures } = await infoOf(file);
  assert.equal((await reprise(['pack', file], bareMachine(home))).status, 0);
  rmSync(node);
  assert.equal((await replay()).stdout, stdout);
  assert.deepEqual((await infoOf(file, bareMachine(home))).failures, failures);
  assert.match((await reprise(['pack', file])).stderr, /already/);
});

test('--pack embeds it while recording', async (t) => {
  const { file, stdout } = await recordProject(t, withNode, PROGRAM, { flags: ['--pack'] });
  assert.equal((await reprise(['replay', file], bareMachine(scratch(t)))).stdout, stdout);
});
