// Java's values show what they hold, in queries and in an editor.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { reprise } from './support/command.mjs';
import { connectEditor } from './support/editor.mjs';
import { linesOf, recordJava } from './support/java.mjs';
import { askForLines } from './support/questions.mjs';
import { serve } from './support/server.mjs';

const line = linesOf('Values');

test('the values of a JVM', async (t) => {
  const { file, stdout } = await recordJava(t, 'Values');

  await t.test('are printed as Java has them, and as JSON', async () => {
    const hits = await askForLines('log', file, '--at', `Values.java:${line('show')}`, 'value');
    const expected = stdout.trimEnd().split('\n');
    const starred = ({ text }, i) => (expected[i][0] === '*' ? text.replace(/^\w+/, '*') : text);
    assert.deepEqual(hits.map(starred), expected);
    assert.deepEqual(hits.at(-1).value, [['order', { sku: 'spoon', count: 3 }]]);
    assert.equal(hits.find(({ text }) => text === '12.50').value, '12.50');
    assert.deepEqual(hits.find(({ text }) => text.startsWith('char[1]')).value, ['\0']);
  });

  await t.test('are in a stack, which has no locals of libraries', async () => {
    const { stdout: text } = await reprise(['stack', file]);
    const [main, waiter] = text.split('\n\n').map((thread) => thread.split('\n'));
    assert.deepEqual(main.slice(1, 5), [
      `  at Values.main (src/test/java/Values.java:${line('fail')})`,
      '      args = String[0] []',
      '      basket = Basket(1) ["mug"] {size: 99}',
      '      prices = LinkedHashMap(2) {"mug" => 12.50, Line {sku: "spoon", count: 3} => 1}',
    ]);
    assert.match(main[5], /many = TreeSet\(20000\) \{0, 1, .*, 11, … 19988 more\}$/);
    assert.match(
      waiter.join('\n'),
      /^waiter, parked.*\n +… \d frames of libraries\n.*\.acquireUninterruptibly .*\n +at Values\.lambda.*$/,
    );
  });

  await t.test('open into their elements in an editor', async (t) => {
    const editor = await connectEditor(await serve(t, file));
    await editor.begin();
    const locals = await editor.open(await editor.localScope());
    const rows = async (variable) =>
      Object.values(await editor.open(variable)).map(({ name, value }) => `${name} = ${value}`);
    assert.deepEqual(await rows(locals.basket), ['0 = "mug"', 'size = 99']);
    assert.deepEqual(await rows(locals.prices), [
      '"mug" = 12.50',
      'key 1 = Line {sku: "spoon", count: 3}',
      'value 1 = 1',
    ]);
    const far = (await editor.open(locals.many))['[10000 … 19999]'];
    const last = await rows((await editor.open(far))['[19900 … 19999]']);
    assert.deepEqual([last.length, last.at(-1)], [100, '19999 = 19999']);
  });
});
