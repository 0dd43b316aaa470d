// The last change and data breakpoints see every kind of write in a JVM.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { connectEditor } from './support/editor.mjs';
import { linesOf, recordJava } from './support/java.mjs';
import { serve } from './support/server.mjs';

const line = linesOf('Changes');

const LAST_CHANGES = {
  'it.reflected': 'reflected',
  'it.handled': 'handled',
  'it.invoked': 'invoked',
  'it.unsafe': 'unsafe',
  'it.updated': 'updated',
  'it.text': 'text',
  'it.restored': 'restored',
  'it.untouched': 'made',
  shared: 'shared',
  'numbers[0]': 'stored',
  'numbers[1]': 'filled',
  'numbers[3]': 'copied',
  'numbers[5]': 'sorted',
  'bytes[1]': 'read',
  'clone.handled': 'cloned',
  'revived.handled': 'revived',
  'counter.get()': 'counted',
  'flag.get()': 'flagged',
  'names.get(1)': 'named',
  'list.size()': 'grown',
  'list.get(0)': 'added',
  'map.get("key")': 'merged',
  'table.get(16)': 'put',
};

// Each takes some replays, so only these run unless REPRISE_ALL_CHANGES is set.
const QUICK = ['it.reflected', 'list.get(0)'];
const isChosen = ([expression]) => process.env.REPRISE_ALL_CHANGES || QUICK.includes(expression);

test('changes of fields, elements, atomics and collections', async (t) => {
  const { file } = await recordJava(t, 'Changes');
  const editor = await connectEditor(await serve(t, file));
  await editor.begin();
  const command = async (text) => {
    await Promise.all([editor.event('stopped'), editor.value(text, 'repl')]);
    return (await editor.look()).line;
  };
  const lastChange = (expression) => command(`$lastChange('${expression}')`);
  const pointOf = async () => /[\d.]{9,}/.exec(await editor.value('$point()', 'repl'))[0];
  const goTo = (point) => command(`$goto('${point}')`);
  const end = await pointOf();

  await t.test('a stop beside a hot neighbour is marked as a guess', async () => {
    assert.equal(await lastChange('busy.hot'), line('hot'));
    assert.equal(await editor.value('i'), '49999');
    assert.doesNotMatch(editor.heard, /guess/);
    assert.equal(await lastChange('busy.untouched'), line('quiet'));
    assert.match(editor.heard, /this stop is a guess/);
  });
  const calm = await pointOf();
  editor.heard = '';

  for (const [expression, mark] of Object.entries(LAST_CHANGES).filter(isChosen)) {
    await t.test(`the last change of ${expression}`, async () => {
      await goTo(calm);
      assert.equal(await lastChange(expression), line(mark));
      assert.doesNotMatch(editor.heard, /guess/);
    });
  }

  await t.test('a data breakpoint stops in both directions, in any thread', async () => {
    await goTo(calm);
    const frameId = editor.frames[0].id;
    const { dataId } = await editor.ask('dataBreakpointInfo', { frameId, name: 'counter.get()' });
    await editor.ask('setDataBreakpoints', { breakpoints: [{ dataId }] });
    const seen = [];
    for (const move of ['reverseContinue', 'reverseContinue', 'continue']) {
      const { reason, frame } = await editor.move(move);
      seen.push([reason, frame.line, await editor.value('counter.get()')]);
    }
    const stop = (mark, before) => ['data breakpoint', line(mark), before];
    assert.deepEqual(seen, [stop('counted', '1'), stop('first', '0'), stop('counted', '1')]);
    assert.notEqual((await editor.move('continue')).reason, 'data breakpoint');
  });

  await t.test('what is computed is refused', async () => {
    await goTo(end);
    await assert.rejects(editor.value("$lastChange('list.isEmpty()')", 'repl'), /is computed/);
  });
});
