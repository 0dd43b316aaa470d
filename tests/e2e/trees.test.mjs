// Process trees, and the other programs in them.
import assert from 'node:assert/strict';
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { REPRISE, reprise, run } from './support/command.mjs';
import { compile } from './support/compile.mjs';
import { assertReplays, recordProject, recordSource } from './support/record.mjs';
import { OWN_RUNNER, RUNNER_ARGV, runnerProject } from './support/runners.mjs';
import { scratch } from './support/scratch.mjs';

const DRAW = 'console.log(Math.random())';
const SIGKILL_STATUS = 137;

/** Each process as `[parent, status]`. */
async function treeOf({ file }) {
  const { processes } = JSON.parse((await reprise(['info', '--json', file])).stdout);
  return processes.map(({ parent, status }) => [parent, status]);
}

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

test("vitest's vmForks pool replays, with the sizes of the heap that it sends", async (t) => {
  const fill = runnerProject(`test('adds', () => expect(1 + 1).toBe(2));`);
  const argv = [...RUNNER_ARGV.vitest, '--pool=vmForks'];
  const { file, status, stderr } = await recordProject(t, fill, argv, { env: OWN_RUNNER });
  assert.equal(status, 0, stderr);
  const verified = await reprise(['verify', file]);
  assert.equal(verified.status, 0, verified.stderr);
  assert.match(verified.stdout, /^process 2 replays exactly/m);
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
  const source = `child_process.execFileSync('${node}')`;
  const { stderr } = await run([REPRISE, 'record', 'node', '-e', source], { cwd: scratch(t) });
  assert.match(stderr, /^reprise: 1 process ran unrecorded: .*node is built for musl.* ASan\n$/);
});

test('a cluster shares a port among its workers', async (t) => {
  const recorded = await recordSource(
    t,
    `const cluster = require('node:cluster');
    if (cluster.isWorker) {
      require('node:http').createServer((_, response) => response.end(String(process.pid))).listen(0, '127.0.0.1');
    } else {
      let waiting = 2;
      cluster.fork(), cluster.fork();
      cluster.on('listening', async (_, { port }) => {
        if (--waiting) return;
        const ask = async () => (await fetch('http://127.0.0.1:' + port)).text();
        console.log(await Promise.all([ask(), ask()]));
        for (const worker of Object.values(cluster.workers)) worker.process.kill();
      });
    }`,
  );
  assert.match(recorded.stdout, /^\[ '\d+', '\d+' \]\n$/);
  await assertReplays(recorded);
  assert.equal((await treeOf(recorded)).length, 3);
});

test('info shows the tree, its Workers, and what failed', async (t) => {
  const recorded = await recordSource(
    t,
    `if (require('node:worker_threads').isMainThread) {
      new (require('node:worker_threads').Worker)(__filename);
      require('node:child_process').spawnSync(process.execPath, ['-e', 'process.kill(process.pid)']);
    }`,
  );
  assert.match(
    (await reprise(['info', recorded.file])).stdout,
    /status 0\n +Worker 1: file:.*main\.js\n.*\n {4}2: .*\n.*status 143 \(SIGTERM\)\n/,
  );
  const failed = await recordSource(t, 'process.exitCode = 3');
  assert.match((await reprise(['info', failed.file])).stdout, /status 3, FAILED\n/);
});
