// What every runtime does in an editor, over DAP.
import assert from 'node:assert/strict';
import { contract } from './support/contract.mjs';
import { connectEditor } from './support/editor.mjs';
import { eventually } from './support/eventually.mjs';
import { consoleOf } from './support/travel.mjs';

const [CONTINUE, REVERSE] = ['continue', 'reverseContinue'];

contract('an editor opens at the failure, with its source and variables', async (t, runtime) => {
  const editor = await runtime.edit(t);
  assert.deepEqual([editor.opening.reason, editor.where()], ['exception', 'fail']);
  assert.match((await editor.ask('exceptionInfo')).description, /late/);
  const { source } = editor.frames[0];
  assert.match((await editor.ask('source', { source })).content, /class Account/);
  const { total, account } = await editor.open(await editor.localScope());
  const { cents } = await editor.open(account);
  assert.deepEqual([total.value, cents.value, cents.evaluateName], ['152', '150', 'account.cents']);
  assert.equal(await editor.value('other.cents + 1'), '151');
  await assert.rejects(editor.value('nothing'), /nothing/);
});

contract('an editor steps and stops at breakpoints in both directions', async (t, runtime) => {
  const editor = await runtime.edit(t);
  const [{ id, verified }] = await editor.breakAtMarks({ mark: 'call', condition: 'round < 3' });
  assert.deepEqual([verified, (await editor.move(REVERSE)).hitBreakpointIds], [true, [id]]);
  assert.deepEqual(await editor.stops([REVERSE, CONTINUE], 'round'), [
    'breakpoint: call 1',
    'breakpoint: call 2',
  ]);
  await editor.breakAtMarks();
  assert.deepEqual(await editor.stops(['stepIn', 'next', 'next', 'stepBack'], 'this.cents'), [
    'step: enter 10',
    'step: write 10',
    'step: return 30',
    'step: write 10',
  ]);
  await editor.ask('setExceptionBreakpoints', { filters: ['all'] });
  assert.deepEqual(await editor.stops([CONTINUE, CONTINUE, REVERSE]), [
    'exception: throw',
    'exception: fail',
    'exception: throw',
  ]);
});

contract('a hit count means the same hit from either side', async (t, runtime) => {
  const editor = await runtime.edit(t);
  const [, wrong] = await editor.breakAtMarks(
    { mark: 'write', hitCondition: '% 2' },
    { mark: 'say', hitCondition: 'often' },
  );
  assert.match(wrong.message, /A hit count looks like/);
  assert.deepEqual(
    await editor.stops([REVERSE, REVERSE, CONTINUE], 'amount'),
    [40, 20, 40].map((amount) => `breakpoint: write ${amount}`),
  );

  // Only the hits that meet the condition are counted.
  await editor.breakAtMarks({ mark: 'write', hitCondition: '2', condition: 'amount > 10' });
  assert.deepEqual(await editor.stops([REVERSE], 'amount'), ['breakpoint: write 30']);
  const edgeAfter = async (move) => {
    const { reason, description } = await editor.move(move);
    return `${reason}: ${description}`;
  };
  assert.equal(await edgeAfter(REVERSE), 'entry: At the start of the recording');
  assert.deepEqual(await editor.stops([CONTINUE], 'amount'), ['breakpoint: write 30']);
  assert.equal(await edgeAfter(CONTINUE), 'end: At the end of the recording');
});

contract("a log message fills in an editor's console", async (t, runtime) => {
  const editor = await runtime.edit(t);
  await editor.breakAtMarks(
    { mark: 'write', logMessage: '100% of "{amount}" on {before}', condition: 'amount != 20' },
    { mark: 'say', condition: 'round == 3' },
  );
  assert.deepEqual(await editor.stops([REVERSE]), ['breakpoint: say']);
  await eventually(() =>
    assert.deepEqual(editor.console.match(/^(round|100%) .*/gm), [
      '100% of "10" on 0',
      'round 1',
      'round 2',
      '100% of "30" on 30',
    ]),
  );
});

contract('a condition that fails says so once', async (t, runtime) => {
  const editor = await runtime.edit(t);
  await editor.breakAtMarks(
    { mark: 'write', condition: 'nothing > 0' },
    { mark: 'say', logMessage: 'said', condition: 'nobody > 0' },
  );
  await editor.move(REVERSE);
  const count = (mark, name) =>
    editor.heard.split(new RegExp(`condition at ${runtime.locationOf(mark)} failed.*${name}`))
      .length - 1;
  await editor.move(CONTINUE);
  await editor.move(CONTINUE);
  await eventually(() =>
    assert.deepEqual([count('write', 'nothing'), count('say', 'nobody')], [1, 1], editor.heard),
  );
});

contract("a data breakpoint watches one object's field", async (t, runtime) => {
  const editor = await runtime.edit(t);
  const { variablesReference } = (await editor.open(await editor.localScope())).account;
  const { dataId } = await editor.ask('dataBreakpointInfo', { variablesReference, name: 'cents' });
  const { breakpoints } = await editor.ask('setDataBreakpoints', { breakpoints: [{ dataId }] });

  // The same field of `other` is written later.
  assert.deepEqual(
    await editor.stops([REVERSE, REVERSE, REVERSE], 'this.cents'),
    [100, 60, 30].map((cents) => `data breakpoint: write ${cents}`),
  );

  // Going forwards, a runtime may stop just before a write or just after it.
  await editor.move('stepOut');
  const { reason, hitBreakpointIds } = await editor.move(CONTINUE);
  assert.deepEqual([reason, hitBreakpointIds], ['data breakpoint', [breakpoints[0].id]]);
  assert.equal(await editor.value('amount'), '40');
});

contract('an editor is offered the names of variables and of fields', async (t, runtime) => {
  const editor = await runtime.edit(t);
  const offered = async (text) => {
    const frameId = editor.frames[0].id;
    const { targets } = await editor.ask('completions', { text, column: text.length + 1, frameId });
    return targets.map(({ label }) => label);
  };
  assert.deepEqual(await offered('accou'), ['account']);
  assert.deepEqual(await offered('account.cen'), ['cents']);
  assert.deepEqual(await offered('nothing.cen'), []);
});

contract(
  "what one client's evaluation prints is in every console, once",
  async (t, runtime) => {
    const client = await runtime.debug(t);
    const editor = await connectEditor(client.server);
    await editor.begin();
    const print = (word) => `process.mainModule.require('inspector').console.log('${word}')`;
    await client.send('Runtime.evaluate', { expression: print('one'), objectGroup: 'console' });
    await editor.value(print('two'), 'repl');
    await eventually(() => assert.deepEqual(consoleOf(client), ['one', 'two']));
    assert.match(editor.console, /\/\none\ntwo\n$/);
  },
  { only: 'node' }, // What Java prints in an evaluation is not shown.
);
