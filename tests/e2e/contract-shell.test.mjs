// What `eval`, `changes` and `exceptions` answer on every runtime.
import assert from 'node:assert/strict';
import { reprise } from './support/command.mjs';
import { contract } from './support/contract.mjs';
import { ask, askForLines, frameAt } from './support/questions.mjs';

const REPRISE_FAILED = 125;

async function refusal(...args) {
  const { status, stdout, stderr } = await reprise(args);
  assert.deepEqual([status, stdout], [REPRISE_FAILED, ''], args.join(' '));
  return stderr;
}

contract('eval gives a value in any frame, and says what is wrong', async (t, runtime) => {
  const { file } = await runtime.record('Stock');
  assert.deepEqual((await ask('eval', file, 'shelf')).value, { count: 8 });
  assert.deepEqual((await ask('eval', file, 'slots', '--frame', '1')).value, [7, 7]);
  assert.match(await refusal('eval', file, 'nothing'), /nothing/);
  assert.match(await refusal('eval', file, 'left +'), /end/);
  assert.match(await refusal('eval', file, 'left', '--frame', '99'), /no frame 99/);
});

contract('changes lists each write of one field of one object', async (t, runtime) => {
  const { file } = await runtime.record('Stock');
  const changes = await askForLines('changes', file, 'shelf.count');
  const counted = Array.from({ length: 10000 }, (_, turn) => `loop ${turn + 2}`);
  const marks = new Map(
    ['first', 'loop', 'call'].map((mark) => [runtime.lineOf(mark, 'Stock'), mark]),
  );
  assert.deepEqual(
    changes.map(({ line, text }) => `${marks.get(line)} ${text}`),
    ['first 1', ...counted, 'call 8'],
  );
  assert.equal((await ask('eval', file, 'shelf.count', '--at', changes[5000].point)).value, 5000);
});

contract('changes follows a parameter, and a write by a library', async (t, runtime) => {
  const { file } = await runtime.record('Stock');
  const listed = async (expression) =>
    (await askForLines('changes', file, expression)).map(
      ({ url, line, text }) => `${runtime.markOf(url, line)} ${text}`,
    );
  assert.deepEqual(await listed('left'), ['add 3', 'add 11', 'double 22']);
  assert.equal((await listed('slots[1]')).at(-1), 'library 7');
});

contract('exceptions has each once, at the line that met it', async (t, runtime) => {
  const { file } = await runtime.record('Stock');
  const thrown = await askForLines('exceptions', file);
  assert.deepEqual(
    thrown.map(({ url, line, caught }) => `${runtime.markOf(url, line)} ${caught}`),
    ['throw true', 'parse true', 'fail false'],
  );
  assert.match(thrown[0].message, /: early$/);
  assert.equal((await frameAt(file, thrown[1].point)).line, thrown[1].line);
});

contract('a point of another recording is refused', async (t, runtime) => {
  const { point } = (await askForLines('changes', (await runtime.record('Stock')).file, 'left'))[1];
  const { file } = await runtime.record();
  assert.match(await refusal('eval', file, '1', '--at', point), /from another recording/);
});
