// Each of programs/ pins one behaviour. Its replay has to print what its recording did, although
// its folder is gone and the surroundings are others.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { cpSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { reprise, run } from './support/command.mjs';
import { recordProgram, recordProject, withoutSummary } from './support/record.mjs';
import { scratch } from './support/scratch.mjs';

const PROGRAMS = join(import.meta.dirname, 'programs');
const SIGABRT_STATUS = 134;

/** What a program's recording must show, beyond ending with status 0. */
const EXPECTED = {
  'finalization-registry.js': { stdout: /^finalized \d+$/m },
  'heap-snapshots.js': { stdout: /^collected [1-9]/m },
  'own-debugger.js': { stdout: /-0\.\d+ -0\.\d+/ },
  'worker-out-of-memory.js': { stdout: /^ERR_WORKER_OUT_OF_MEMORY / },
  'ld-preload.js': { stdout: /^\{"token":"[-\w]+"\}\n$/ },
  'signal.js': { stdout: /^SIGUSR2 / },
  'spawn-sync.js': { stdout: /status: 3/ },
  'stdin.js': { stdout: /^read [-\w]+\nread no newline\n$/ },
  'time-zone.js': { stdout: /GMT\+0545.*America\/St_Johns/s },
  'uncaught-error.js': { status: 1, stderr: /RangeError: unlucky/ },
  'vm-cached-data.js': { stdout: /^false .*\ntrue /m },
};

function surroundings(env) {
  return {
    env: { TZ: 'Asia/Kathmandu', TOKEN: randomUUID(), LD_PRELOAD: undefined, ...env },
    input: `${randomUUID()}\nno newline`,
  };
}

async function assertReplays(t, { file, status, stdout, stderr }) {
  const elsewhere = {
    cwd: scratch(t),
    env: { TZ: 'America/Lima', LC_ALL: 'tr_TR.UTF-8', TOKEN: 'other', UV_THREADPOOL_SIZE: '1' },
    input: 'other input\n',
  };
  const replayed = await reprise(['replay', file], elsewhere);
  assert.deepEqual(replayed, { status, signal: null, stdout, stderr: withoutSummary(stderr) });
  const verified = await reprise(['verify', file], elsewhere);
  assert.equal(verified.status, 0, verified.stderr);
  assert.match(verified.stdout, /^process 1 replays exactly: /);
  assert.deepEqual(readdirSync(elsewhere.cwd), []);
}

/** A program that always prints the same would replay without any recording. */
async function assertVaries(t, path, recorded) {
  const cwd = scratch(t);
  cpSync(path, join(cwd, 'main.js'));
  const live = await run(['node', 'main.js'], { ...surroundings(), cwd });
  assert.equal(live.signal === 'SIGABRT' ? SIGABRT_STATUS : live.status, recorded.status);
  const telling = (result) => result.stdout || /^\w*Error: .*/m.exec(result.stderr)[0];
  assert.notEqual(telling(live), telling(recorded));
}

describe('a replay is exact', { concurrency: 2 }, () => {
  for (const name of readdirSync(PROGRAMS).filter((name) => name !== 'abort.js')) {
    test(name, async (t) => {
      const { status = 0, stdout = /./, stderr } = EXPECTED[name] ?? {};
      const path = join(PROGRAMS, name);
      const recorded = await recordProgram(t, path, surroundings());
      assert.equal(recorded.status, status, recorded.stderr);
      if (stderr) assert.match(recorded.stderr, stderr);
      else assert.match(recorded.stdout, stdout);
      assert.doesNotMatch(withoutSummary(recorded.stderr), /^reprise:/m);
      await assertVaries(t, path, recorded);
      await assertReplays(t, recorded);
    });
  }

  test('apart from the native stack trace of an abort', async (t) => {
    const recorded = await recordProgram(t, join(PROGRAMS, 'abort.js'));
    const stderr = withoutSummary(
      recorded.stderr.slice(recorded.stderr.indexOf('\n----- JavaScript stack')),
    );
    assert.match(stderr, /abort\.js:2/);
    const replayed = await reprise(['replay', recorded.file]);
    assert.deepEqual([replayed.status, replayed.stdout], [SIGABRT_STATUS, recorded.stdout]);
    assert.ok(replayed.stderr.endsWith(stderr), replayed.stderr);
    assert.equal((await reprise(['verify', recorded.file])).status, 0);
  });

  test('with spaces and accents in the path of the script', async (t) => {
    const script = 'mes données/été à Noël.js';
    const fill = (folder) => {
      mkdirSync(join(folder, 'mes données'));
      cpSync(join(PROGRAMS, 'unusual-path.js'), join(folder, script));
    };
    const recorded = await recordProject(t, fill, ['node', script, 'ça va', '']);
    assert.ok(recorded.stdout.includes(script), recorded.stdout + recorded.stderr);
    const file = join(scratch(t), 'déjà vu?.reprise');
    cpSync(recorded.file, file);
    await assertReplays(t, { ...recorded, file });
  });

  for (const preload of ['libresolv.so.2', '']) {
    test(`with LD_PRELOAD set to "${preload}" by the user`, async (t) => {
      const path = join(PROGRAMS, 'ld-preload.js');
      const recorded = await recordProgram(t, path, surroundings({ LD_PRELOAD: preload }));
      assert.equal(JSON.parse(recorded.stdout).preload, preload);
      await assertReplays(t, recorded);
    });
  }
});
