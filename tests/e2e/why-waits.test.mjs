// What `why` says of a timeout or a hang on Node.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { ask, frameAt } from './support/questions.mjs';
import { recordProgram, recordSource } from './support/record.mjs';
import { IS_THOROUGH, leavingToMatrix } from './support/thorough.mjs';
import { assertExplains } from './support/waits.mjs';

const PROGRAM = join(import.meta.dirname, 'waits/timeouts.js');

const TIMEOUTS = [
  ['branch', 'skipped-call', /would have resolved it, but `!isIdle` at timeouts.js:\d+ was true/],
  ['swallowed', 'swallowed-error', /threw first \(SyntaxError: .*\), and that was caught/],
  ['early', 'missed-signal', /'ready' had been emitted at .* before the listener was added/],
  ['unemitted', 'skipped-call', /'done' was never emitted at .*`errors > 0` at .* was true/],
  ['removed', 'missed-signal', /a listener for 'ready' was removed at/],
  ['otherwise', 'skipped-call', /`age >= 18` at .* was false/],
  ['long', 'timer', /the timer of 60000 ms .* had not fired yet/],
  ['cleared', 'timer', /was cleared at/],
  ['callback', 'skipped-call', /to call `done`.*`rows.length` at .* was false/],
  ['polling', 'endless-loop', /`!state.isReady && !t.signal.aborted` stayed true/],
  ['unanswered', 'no-answer', /took a request and never answered: `request.url === '\/orders'`/],
  ['fake', 'timer', /is a fake one since .*, and the clock was not advanced/],
];

// Each case takes several replays.
const IS_RUN = leavingToMatrix(
  'unemitted',
  'removed',
  'long',
  'cleared',
  'polling',
  'unanswered',
  'fake',
);

test('why says who should have ended the wait of a test that timed out', async (t) => {
  const { file } = await recordProgram(t, PROGRAM);
  const source = readFileSync(PROGRAM, 'utf8');
  for (const [name, pattern, summary] of TIMEOUTS.filter(IS_RUN)) {
    await t.test(name, async () => {
      const { steps, cause } = await assertExplains({ file, source, name, pattern, summary });
      if (name !== 'swallowed') return;
      for (const step of [steps[0], steps[cause - 1]]) {
        assert.equal((await frameAt(file, step.point)).line, step.line);
      }
    });
  }
});

test('why finds the Worker that did not answer', { skip: !IS_THOROUGH }, async (t) => {
  const source = `const { Worker, isMainThread, parentPort } = require('node:worker_threads');
if (isMainThread) {
  require('node:test').test('asks', { timeout: 3000 }, async (t) => {
    const worker = new Worker(__filename);
    t.after(() => worker.terminate());
    worker.postMessage({ size: 3 });
    await new Promise((resolve) => worker.once('message', resolve)); // wait: asks
  });
} else {
  parentPort.on('message', (job) => {
    if (job.size > 10) parentPort.postMessage(job.size); // cause: asks
  });
}`;
  const { file } = await recordSource(t, source);
  const summary = /would have answered, but `job.size > 10` at .* was false/;
  await assertExplains({ file, source, name: 'asks', pattern: 'no-answer', summary });
});

test('why follows awaits through a generator when the event loop drains', async (t) => {
  const source = `const { test } = require('node:test');
async function* rows() {
  await new Promise(() => {});
}
test('reads', async () => {
  for await (const row of rows()) console.log(row);
});`;
  const { steps, summary } = await ask('why', (await recordSource(t, source)).file);
  assert.deepEqual(
    steps.map(({ line }) => line),
    [6, 3],
  );
  assert.match(summary, /takes no `resolve`/);
});

const HANGS = [
  ['a loop', 'let left = 3;\nwhile (left !== 0) {\n  left -= 2;\n}', 'endless-loop', 2],
  [
    'a server',
    `const server = require('node:net').createServer();
const stop = (isForced) => {
  if (isForced) server.close();
};
server.listen(0, '127.0.0.1', () => stop(false));`,
    'open-handle',
    3,
  ],
  ['a call', '\nAtomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);', 'no-answer', 2],
];

for (const [name, source, pattern, line] of HANGS) {
  test(`why names ${name} that never lets a process end`, { skip: !IS_THOROUGH }, async (t) => {
    const { file } = await recordSource(t, source, { flags: ['--timeout', '2s'] });
    const answer = await ask('why', file);
    assert.deepEqual([answer.pattern, answer.steps[answer.cause - 1].line], [pattern, line]);
  });
}
