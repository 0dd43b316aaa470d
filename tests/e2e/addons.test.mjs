// Native code that the program loads.
import assert from 'node:assert/strict';
import { isBuiltin } from 'node:module';
import { test } from 'node:test';
import { compileAddon } from './support/compile.mjs';
import { assertReplays, recordSource } from './support/record.mjs';

const DRAW = 'console.log(Math.random())';
const SIGSEGV_STATUS = 139;

test('an addon replays without its file, with a thread that waits on a futex', async (t) => {
  const addon = await compileAddon(
    t,
    `#include <linux/futex.h>
    #include <pthread.h>
    #include <sys/random.h>
    #include <sys/syscall.h>
    #include <unistd.h>
    static _Atomic int done;
    static int draw;
    static void *work(void *unused) {
      getrandom(&draw, sizeof draw, 0);
      done = 1;
      syscall(SYS_futex, &done, FUTEX_WAKE, 1);
      return unused;
    }
    NAPI_MODULE_INIT() {
      pthread_t thread;
      pthread_create(&thread, 0, work, 0);
      while (!done) syscall(SYS_futex, &done, FUTEX_WAIT, 0, 0);
      napi_create_int32(env, draw, &exports);
      return exports;
    }`,
  );
  const recorded = await recordSource(
    t,
    `process.dlopen(module, '${addon}');
    require('node:fs').rmSync('${addon}');
    console.log(module.exports);`,
  );
  assert.match(recorded.stdout, /^-?\d+\n$/);
  await assertReplays(recorded);
});

test("an addon's jobs in the pool meet in the same order", async (t) => {
  const addon = await compileAddon(
    t,
    `#include <stdio.h>
    static _Atomic unsigned mixed, finished;
    static void execute(napi_env env, void *data) {
      for (int i = 0; i < 3000000; i++) mixed = mixed * 31 + (long)data;
    }
    static void complete(napi_env env, napi_status status, void *data) {
      if (++finished == 4) printf("%u\\n", mixed);
    }
    NAPI_MODULE_INIT() {
      for (long i = 0; i < 4; i++) {
        napi_async_work work;
        napi_create_async_work(env, 0, exports, execute, complete, (void *)i, &work);
        napi_queue_async_work(env, work);
      }
      return exports;
    }`,
  );
  const recorded = await recordSource(t, `process.dlopen(module, '${addon}');`);
  assert.match(recorded.stdout, /^\d+\n$/);
  await assertReplays(recorded);
});

test('a crash in an addon replays to the same end', async (t) => {
  const addon = await compileAddon(t, 'NAPI_MODULE_INIT() { return *(napi_value volatile *)8; }');
  const recorded = await recordSource(t, `${DRAW}; process.dlopen(module, '${addon}');`);
  assert.equal(recorded.status, SIGSEGV_STATUS);
  await assertReplays(recorded);
});

test("the finalizers of an addon's Buffers run in the same turns", async (t) => {
  const addon = await compileAddon(
    t,
    `static int freed;
    static char memory[2000][8];
    static void on_freed(napi_env env, void *data, void *hint) { freed++; }
    static napi_value make(napi_env env, napi_callback_info info) {
      static int made;
      napi_value value;
      napi_create_external_buffer(env, 8, memory[made++], on_freed, 0, &value);
      napi_create_int32(env, freed, &value);
      return value;
    }
    NAPI_MODULE_INIT() {
      napi_create_function(env, 0, 0, make, 0, &exports);
      return exports;
    }`,
  );
  const recorded = await recordSource(
    t,
    `process.dlopen(module, '${addon}');
    const counts = [];
    (function turn() {
      globalThis.kept = Array.from({ length: 2000 }, () => ({}));
      if (counts.push(module.exports()) < 2000) setImmediate(turn);
      else console.log(counts.join());
    })();`,
  );
  assert.match(recorded.stdout, /,[1-9]\d*\n$/);
  await assertReplays(recorded);
});

test("an addon's threads take a queue's items in the same order", async (t) => {
  const addon = await compileAddon(
    t,
    `#include <condition_variable>
    #include <semaphore.h>
    #include <string>
    #include <thread>
    static std::mutex mutex;
    static std::condition_variable changed;
    static sem_t taken;
    static std::string takers;
    static int waiting, left = 2000;
    static void take(char name) {
      for (;;) {
        std::unique_lock<std::mutex> lock(mutex);
        while (!waiting && left) changed.wait_for(lock, std::chrono::microseconds(50));
        if (!left) return;
        waiting--, left--, takers += name;
        sem_post(&taken);
      }
    }
    NAPI_MODULE_INIT() {
      sem_init(&taken, 0, 0);
      std::thread first(take, 'a'), second(take, 'b');
      for (int i = 0; i < 2000; i++) {
        mutex.lock(), waiting++, mutex.unlock();
        changed.notify_all();
        sem_wait(&taken);
      }
      first.join(), second.join();
      napi_create_string_utf8(env, takers.data(), takers.size(), &exports);
      return exports;
    }`,
    'c++',
  );
  const recorded = await recordSource(
    t,
    `process.dlopen(module, '${addon}'); console.log(module.exports);`,
  );
  assert.match(recorded.stdout, /^(?=.*a)(?=.*b)[ab]{2000}\n$/);
  await assertReplays(recorded);
});

test(
  'node:sqlite replays, and its shared log is named',
  { skip: !isBuiltin('node:sqlite') },
  async (t) => {
    const recorded = await recordSource(
      t,
      `const database = new (require('node:sqlite').DatabaseSync)('numbers.db');
    database.exec('PRAGMA journal_mode = WAL; CREATE TABLE numbers AS SELECT random() AS drawn');
    console.log(database.prepare("SELECT '' || drawn AS drawn, unixepoch() AS at FROM numbers").get());`,
    );
    assert.match(recorded.stdout, /drawn: '-?\d+'/);
    assert.match(recorded.stderr, /^reprise: .*mapped a file for writing/m);
    await assertReplays(recorded);
  },
);
