// What a debugger's clients ask in the background: why, and which lines have run in a call.
import assert from 'node:assert/strict';
import { reprise } from './support/command.mjs';
import { contract } from './support/contract.mjs';
import { connectEditor } from './support/editor.mjs';

contract('clients ask why and which lines ran, and go on debugging', async (t, runtime) => {
  const client = await runtime.debug(t, { program: 'Till', at: 'failure' });
  const marksOf = ({ steps }) => steps.map(({ url, line }) => runtime.markOf(url, line));
  const why = (params) => client.send('TimeTravel.why', params);
  const failure = await client.point();

  await t.test('a question holds up no other request, and can be cancelled', async () => {
    const cancelled = assert.rejects(why({ failure: 0 }), /cancelled/);
    await client.send('TimeTravel.cancelWhy');
    await cancelled;
  });

  const chain = await why({ failure: 0 });
  await t.test('the chain is that of the command, and the present stays', async () => {
    const { stdout } = await reprise(['why', (await runtime.record('Till')).file, '--json']);
    assert.deepEqual(chain, JSON.parse(stdout));
    assert.ok(marksOf(chain).includes('price'));
    assert.equal(await client.point(), failure);
  });

  await t.test("an editor's console has $why", async () => {
    const editor = await connectEditor(client.server);
    await editor.begin();
    const { body } = await editor.evaluateRequest({ expression: '$why()', context: 'repl' });
    assert.ok(body.result.startsWith(chain.summary), body.result);
  });

  await t.test('a wrong question gets an error', async () => {
    await assert.rejects(why({ failure: 1 }), /no such failure/);
    await assert.rejects(why({ point: 'soon' }), /soon/);
    await assert.rejects(why({ expression: 'cents', frame: 999 }), /there are only \d+ frames/);
  });

  await t.test('the lines of a call are those of its own function', async () => {
    const { lines } = await client.send('TimeTravel.getLinesOfCall');
    const fail = runtime.lineOf('fail', 'Till');
    assert.deepEqual(
      lines.map(({ lineNumber }) => lineNumber + 1),
      [fail - 1, fail],
    );
  });

  await t.test('an outer frame is asked where it made its call', async () => {
    await client.goTo(chain.steps[marksOf(chain).indexOf('price')].point);
    const { steps } = await why({ point: await client.point(), frame: 1 });
    assert.equal(steps[0].line, runtime.lineOf('fail', 'Till') - 1);
  });

  await t.test('anywhere in a test, the question is of its failure', async () => {
    assert.deepEqual(await why({}), chain);
  });
});
