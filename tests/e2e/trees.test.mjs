// Process trees, the other programs in them, and addons.
import assert from 'node:assert/strict';
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { REPRISE, reprise, run } from './support/command.mjs';
import { recordProject, recordSource } from './support/record.mjs';
import { scratch } from './support/scratch.mjs';

const DRAW = 'console.log(Math.random())';
const SIGKILL_STATUS = 137;
const SIGSEGV_STATUS = 139;

async function assertReplays({ file, status, stdout }) {
  const replayed = await reprise(['replay', file]);
  assert.deepEqual([replayed.status, replayed.stdout], [status, stdout], replayed.stderr);
  const verified = await reprise(['verify', file]);
  assert.equal(verified.status, 0, verified.stderr);
}

/** Each process as `[parent, status]`. */
async function treeOf({ file }) {
  const { processes } = JSON.parse((await reprise(['info', '--json', file])).stdout);
  return processes.map(({ parent, status }) => [parent, status]);
}

async function compile(t, source, flags) {
  const output = join(scratch(t), 'built');
  const { status, stderr } = await run(['cc', '-xc', '-', '-o', output, ...flags], {
    input: source,
  });
  assert.equal(status, 0, stderr);
  return output;
}

const compileAddon = (t, source) =>
  compile(t, `#include <node_api.h>\n${source}`, [
    '-shared',
    '-fPIC',
    `-I${join(dirname(process.execPath), '../include/node')}`,
    '-Wl,--no-as-needed,-lrt',
  ]);

test('each Node below a shell is recorded, and their output replays in order', async (t) => {
  const script = `node -e '${DRAW}'; node -e '${DRAW}; process.exitCode = 3'`;
  const recorded = await recordProject(t, () => {}, ['sh', '-c', script]);
  assert.match(recorded.stdout, /^0\.\d+\n0\.\d+\n$/);
  await assertReplays(recorded);
  assert.deepEqual(await treeOf(recorded), [
    [null, 0],
    [null, 3],
  ]);
  const second = await reprise(['replay', recorded.file, '--process', '2']);
  assert.deepEqual([second.status, second.stdout], [3, `${recorded.stdout.split('\n')[1]}\n`]);
});

test('a forked child takes a socket over IPC', async (t) => {
  const recorded = await recordSource(
    t,
    `const net = require('node:net');
    if (process.send) {
      process.once('message', (_, socket) => socket.end(String(Math.random())));
    } else {
      const child = require('node:child_process').fork(__filename);
      const server = net.createServer({ pauseOnConnect: true }, (socket) => child.send('', socket));
      server.listen(0, '127.0.0.1', () => net.connect(server.address().port, '127.0.0.1')
        .on('data', (data) => { console.log(String(data)); process.exit(); }));
    }`,
  );
  assert.match(recorded.stdout, /^0\.\d+\n$/);
  await assertReplays(recorded);
  assert.equal((await treeOf(recorded))[1][0], 1);
});

test('a child with a cleared environment is recorded, and sees it cleared', async (t) => {
  const recorded = await recordSource(
    t,
    `const { execFileSync } = require('node:child_process');
    const options = { env: {}, stdio: 'inherit' };
    execFileSync(process.execPath, ['-p', 'process.env'], options);
    execFileSync('/usr/bin/env', options);`,
  );
  assert.equal(recorded.stdout, '{}\n');
  await assertReplays(recorded);
  assert.equal((await treeOf(recorded)).length, 2);
});

test('a child that outlives the command is recorded to its end', async (t) => {
  const recorded = await recordSource(
    t,
    `require('node:child_process')
      .spawn(process.execPath, ['-e', 'setTimeout(() => ${DRAW}, 200)'], { detached: true, stdio: 'inherit' })
      .unref();`,
  );
  assert.match(recorded.stdout, /^0\.\d+\n$/);
  await assertReplays(recorded);
});

test('a child that is killed in an endless loop replays to the same end', async (t) => {
  const recorded = await recordSource(
    t,
    `const child = require('node:child_process').spawn(process.execPath, ['-e', '${DRAW}; for (;;);']);
    child.stdout.on('data', (data) => { process.stdout.write(data); child.kill('SIGKILL'); });`,
  );
  await assertReplays(recorded);
  assert.deepEqual((await treeOf(recorded))[1], [1, SIGKILL_STATUS]);
});

for (const flag of ['-static', '-fsanitize=address']) {
  test(`a tool built with ${flag} runs as usual`, async (t) => {
    const tool = await compile(t, 'int puts(const char *); int main(void) { puts("ran"); }', [
      flag,
    ]);
    const recorded = await recordSource(
      t,
      `process.stdout.write(require('node:child_process').execSync('"${tool}" 2>&1'));`,
    );
    assert.deepEqual([recorded.status, recorded.stdout, recorded.stderr], [0, 'ran\n', '']);
    await assertReplays(recorded);
  });
}

test('coverage that a child writes for NODE_V8_COVERAGE replays', async (t) => {
  const fill = (folder) =>
    writeFileSync(
      join(folder, 'main.js'),
      `const env = { NODE_V8_COVERAGE: 'coverage' };
      require('node:child_process').execFileSync(process.execPath, ['-p', '1'], { env });
      console.log(require('node:fs').readdirSync('coverage'));`,
    );
  const recorded = await recordProject(t, fill, ['node', 'main.js']);
  assert.match(recorded.stdout, /coverage-\d+-\d+-0\.json/);
  await assertReplays(recorded);
});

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

test('a crash in an addon replays to the same end', async (t) => {
  const addon = await compileAddon(t, 'NAPI_MODULE_INIT() { return *(napi_value volatile *)8; }');
  const recorded = await recordSource(t, `${DRAW}; process.dlopen(module, '${addon}');`);
  assert.equal(recorded.status, SIGSEGV_STATUS);
  await assertReplays(recorded);
});

test('processes that write at the same time replay in the order of their writes', async (t) => {
  const writer = `node -e 'for (let i = 0; i < 2000; i++) fs.writeSync(1, process.pid + " ")'`;
  const script = `${writer} & ${writer} & ${writer}; wait`;
  const folder = scratch(t);
  const [file, output] = [join(folder, 'run.reprise'), join(folder, 'output')];
  await run([
    'sh',
    '-c',
    '"$0" record -o "$1" -- sh -c "$2" >>"$3"',
    REPRISE,
    file,
    script,
    output,
  ]);
  const stdout = readFileSync(output, 'utf8');
  assert.equal(stdout.split(' ').length, 6001);
  await assertReplays({ file, status: 0, stdout });
});

test('a Node that cannot take the agent is named', async (t) => {
  const tool = await compile(t, 'int main(void) { return 0; }', ['-fsanitize=address']);
  const node = join(dirname(tool), 'node');
  renameSync(tool, node);
  const { stderr } = await recordSource(
    t,
    `require('node:child_process').execFileSync('${node}');`,
  );
  assert.match(stderr, /^reprise: pid \d+ runs unrecorded: .*node is built for musl.* ASan\n$/);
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
