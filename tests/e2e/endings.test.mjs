// Runs that end badly, and replays that cannot go on.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { REPRISE, reprise, run, start, tool } from './support/command.mjs';
import { compileAddon } from './support/compile.mjs';
import { ask, lineIn } from './support/questions.mjs';
import { assertReplays, infoOf, recordProject, recordSource } from './support/record.mjs';
import { scratch } from './support/scratch.mjs';
import { descendantsOf } from './support/travel.mjs';

const [SIGABRT_STATUS, SIGKILL_STATUS, SIGSEGV_STATUS] = [134, 137, 139];

describe('a replay comes to the same end', { concurrency: 2 }, () => {
  test('when the heap runs out', async (t) => {
    const source =
      'console.log(Math.random()); for (const kept = []; ; ) kept.push([kept.length]);';
    const fill = (folder) => writeFileSync(join(folder, 'main.js'), source);
    const recorded = await recordProject(t, fill, ['node', '--max-old-space-size=24', 'main.js']);
    assert.equal(recorded.status, SIGABRT_STATUS);
    // V8's report on its heap comes after the end of the tape.
    await assertReplays({ ...recorded, stderr: '' });
  });

  test('when it is killed while a Worker and a pool job never make a call', async (t) => {
    const recorded = await recordSource(
      t,
      `const { Worker } = require('node:worker_threads');
      require('node:crypto').pbkdf2('', '', 2e9, 64, 'sha512', () => {});
      const source = 'require("node:worker_threads").parentPort.postMessage(0); for (;;);';
      new Worker(source, { eval: true }).on('message', () => setTimeout(() => {
        console.log(Math.random());
        process.kill(process.pid, 'SIGKILL');
      }, 50));`,
    );
    assert.equal(recorded.status, SIGKILL_STATUS);
    await assertReplays(recorded);
  });

  test('or says where it goes round for ever', async (t) => {
    const { file } = await recordSource(
      t,
      `function spin(forever) { while (forever); }
      spin(process.env.MOOD === 'astray');`,
      { env: { MOOD: 'steady' } },
    );
    await run([tool('alter-tape'), file, `${file}2`, 'MOOD=steady', 'MOOD=astray']);
    const { status, stderr } = await reprise(['verify', `${file}2`]);
    assert.equal(status, 1);
    assert.match(
      stderr,
      /computes on and on, and does not come to event \d+.*\n +at spin .*main\.js:1:/,
    );
  });
});

const ADDON = `#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
static int *volatile nowhere;
void write_nowhere(void *unused) { *nowhere = 1; }
void give_up(void) { abort(); }
int recurse(int depth) { return recurse(depth + 1) + 1; }
static void job(napi_env env, void *data) { write_nowhere(data); }
static void own_handler(int number) { write(1, "handled", 7); signal(number, SIG_DFL); raise(number); }
static napi_value run(napi_env env, napi_callback_info info) {
  napi_value arguments[2];
  napi_async_work work;
  char way[16];
  napi_get_cb_info(env, info, &(size_t){2}, arguments, 0, 0);
  napi_get_value_string_utf8(env, arguments[0], way, sizeof way, 0);
  napi_call_function(env, arguments[0], arguments[1], 0, 0, 0);
  if (!strcmp(way, "handler")) signal(SIGSEGV, own_handler), write_nowhere(0);
  if (!strcmp(way, "abort")) give_up();
  if (!strcmp(way, "recursion")) recurse(0);
  if (!strcmp(way, "cleanup")) napi_add_env_cleanup_hook(env, write_nowhere, 0);
  if (!strcmp(way, "job")) {
    napi_create_async_work(env, 0, arguments[0], job, 0, 0, &work);
    napi_queue_async_work(env, work);
  }
  return 0;
}
NAPI_MODULE_INIT() { napi_create_function(env, "run", 3, run, 0, &exports); return exports; }`;

const PROGRAM = `const { Worker, workerData } = require('node:worker_threads');
const [way, addon, inWorker] = workerData ?? process.argv.slice(2);
const next = (index) => (index + 2) % 4;
function prepare() {
  require('node:fs').writeSync(1, 'ready');
  for (let left = 2e7; left; ) left--;
}
const ways = {
  loop() {
    prepare();
    for (let index = 0; index !== 1; ) index = next(index); // loop
  },
  wait() {
    prepare();
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0); // wait
  },
  read() {
    require('node:fs').writeSync(1, 'ready');
    require('node:child_process').execSync('exec sleep 5', { stdio: 'ignore' }); // read
  },
  fill() {
    console.log('filling');
    for (const kept = []; ; ) kept.push([kept.length]); // fill
  },
};
function callAddon() {
  process.dlopen(module, addon);
  const back = () => console.log('called back');
  module.exports('harmless', back);
  module.exports(way, back); // addon
  setTimeout(() => next(0), 200); // later
}
const resourceLimits = { maxOldGenerationSizeMb: 24 };
if (inWorker) new Worker(__filename, { workerData: [way, addon], resourceLimits });
else (ways[way] ?? callAddon)();`;

const writeProgram = (folder) => writeFileSync(join(folder, 'main.js'), PROGRAM);

/** The first failure says `message`, opens on that line and thread, and the run verifies. */
async function assertEnding(file, message, line, thread = 'main') {
  const [failure] = (await infoOf(file)).failures;
  assert.match(failure.message, message);
  const { threads } = await ask('stack', file);
  const [first] = threads;
  assert.deepEqual(
    threads.flatMap(({ nativeFrames = [] }) => nativeFrames),
    failure.message.match(/(?<=^ {4}at ).*/gm) ?? [],
  );
  const frame = first.frames.find(({ url }) => url.endsWith('main.js'));
  assert.deepEqual([first.name, frame.line], [thread, lineIn(PROGRAM, line)]);
  const verified = await reprise(['verify', file]);
  assert.equal(verified.status, 0, verified.stderr);
  return failure;
}

test('a fault in an addon is named, and opens at its call', { concurrency: 2 }, async (t) => {
  const addon = await compileAddon(t, ADDON);
  const faults = [
    ['handler', /^killed by SIGSEGV in write_nowhere \(built\)\n.*\n +at run\+0x\w+ \(built\)\n/],
    ['abort', /^killed by SIGABRT in give_up \(built\)\n/],
    ['job', /^killed by SIGSEGV in write_nowhere \(built\), on a native thread\n/],
    ['recursion', /^killed by SIGSEGV in recurse \(built\), in Worker 1\n/, 'Worker 1'],
    ['cleanup', /\(built\), in Worker 1\n[^]*\nNo JavaScript was running/, 'Worker 1', 'later'],
  ];
  const check = ([way, message, worker, line = 'addon']) =>
    t.test(way, async (t) => {
      const argv = ['node', 'main.js', way, addon, worker ?? ''];
      const { file, status, stdout } = await recordProject(t, writeProgram, argv);
      assert.equal(status, way === 'abort' ? SIGABRT_STATUS : SIGSEGV_STATUS);
      assert.equal(stdout.endsWith('handled'), way === 'handler');
      assert.equal((await assertEnding(file, message, line, worker)).guessed, false);
    });
  await Promise.all(faults.map(check));
});

describe('an ending opens where it came', { concurrency: 2 }, () => {
  for (const thread of ['main', 'Worker 1']) {
    test(`when the heap of ${thread} is full`, async (t) => {
      const argv =
        thread === 'main'
          ? ['node', '--max-old-space-size=24', 'main.js', 'fill']
          : ['node', 'main.js', 'fill', '', 'in a Worker'];
      const { file } = await recordProject(t, writeProgram, argv);
      await assertEnding(file, /^the heap was full: out of memory/, 'fill', thread);
    });
  }

  // Each is ready once it has taken half a second of processor time, or has stopped taking any.
  async function awaitEnd(pid) {
    const used = () => Number(readFileSync(`/proc/${pid}/schedstat`, 'utf8').split(' ')[0]);
    const isAsleep = () => /\) S /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
    const before = used();
    do await setTimeout(200);
    while (!isAsleep() && used() - before < 5e8);
  }

  for (const [signal, way] of [
    ['SIGINT', 'loop'],
    ['SIGTERM', 'wait'],
    ['SIGKILL', 'read'],
  ]) {
    test(`when ${signal} comes in a ${way}`, async (t) => {
      const cwd = scratch(t);
      const file = join(cwd, 'run.reprise');
      writeProgram(cwd);
      const recorder = start(t, [REPRISE, 'record', '-o', file, '--', 'node', 'main.js', way], {
        cwd,
      });
      await recorder.expect('stdout', /ready/);
      const isNode = (pid) => readFileSync(`/proc/${pid}/comm`, 'utf8').startsWith('node');
      const pid = Number(descendantsOf(recorder.child.pid).find(isNode));
      await awaitEnd(pid);
      process.kill(pid, signal);
      await recorder.finish();
      const failure = await assertEnding(file, new RegExp(`^killed by ${signal}$`), way);
      assert.equal(failure.guessed, false);
    });
  }
});

test('the Worker that waits is found among more than are replayed', async (t) => {
  const source = `const { Worker, isMainThread, workerData } = require('node:worker_threads');
    const start = (workerData) => require('node:events').once(new Worker(__filename, { workerData }), 'message');
    if (isMainThread) {
      start('waits')
        .then(() => Promise.all(Array.from({ length: 8 }, () => start())))
        .then(() => require('node:child_process').exec('sleep 0.2; kill -KILL $PPID'));
    } else {
      require('node:worker_threads').parentPort.on('message', () => {}).postMessage(0);
      if (workerData) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0); // wait
    }`;
  const [failure] = (await infoOf((await recordSource(t, source)).file)).failures;
  assert.deepEqual(
    [failure.message, failure.line],
    ['killed by SIGKILL, in Worker 1', lineIn(source, 'wait')],
  );
});
