// reprise with no more rights than `docker run --user nobody --cap-drop ALL --security-opt
// no-new-privileges` gives.
import assert from 'node:assert/strict';
import { chmodSync, copyFileSync, mkdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { test } from 'node:test';
import { REPRISE, run, tool } from './support/command.mjs';
import { assertDoesMainJob } from './support/main-job.mjs';
import { scratch } from './support/scratch.mjs';

const NOBODY = 65534;
const AS_NOBODY = [
  'setpriv',
  `--reuid=${NOBODY}`,
  `--regid=${NOBODY}`,
  '--clear-groups',
  '--inh-caps=-all',
  '--bounding-set=-all',
];

/** Gives the words that confine a command, and the options to run it with. */
function container(t) {
  const cwd = scratch(t);
  const bin = join(cwd, 'bin');
  mkdirSync(bin);
  chmodSync(cwd, 0o777);
  // The checkout and Node may be in a home folder that is closed to others.
  for (const path of [REPRISE, tool('like-docker'), process.execPath]) {
    copyFileSync(path, join(bin, basename(path)));
  }
  return {
    confined: [...(process.getuid() === 0 ? AS_NOBODY : []), join(bin, 'like-docker')],
    options: { cwd, env: { PATH: `${bin}:/usr/bin:/bin`, HOME: '/nonexistent', LC_ALL: 'C' } },
  };
}

test('the container has no root, capabilities, namespaces or fixed addresses', async (t) => {
  const { confined, options } = container(t);
  const { stdout } = await run([...confined, 'cat', '/proc/self/status'], options);
  for (const line of [/^Uid:\t[1-9]/m, /^CapPrm:\t0+$/m, /^NoNewPrivs:\t1$/m, /^Seccomp:\t2$/m]) {
    assert.match(stdout, line);
  }
  for (const refused of ['unshare --user true', 'setarch --addr-no-randomize true']) {
    const { stderr } = await run([...confined, ...refused.split(' ')], options);
    assert.match(stderr, /Operation not permitted/, refused);
  }
});

test('a run is recorded, replayed and debugged in the container', async (t) => {
  const { confined, options } = container(t);
  await assertDoesMainJob(t, [...confined, 'reprise'], options, process.getuid() || NOBODY);
});

test('doctor passes in the container', async (t) => {
  const { confined, options } = container(t);
  const { status, stdout, stderr } = await run([...confined, 'reprise', 'doctor'], options);
  assert.equal(status, 0, stdout + stderr);
});
