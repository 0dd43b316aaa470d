// A JVM is debugged backwards: over JDWP, in an editor, and on the timeline page.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect } from 'node:net';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { connect as connectCdp } from './support/cdp.mjs';
import { run, start } from './support/command.mjs';
import { DevTools, openPage } from './support/devtools.mjs';
import { connectEditor } from './support/editor.mjs';
import { eventually } from './support/eventually.mjs';
import { JDK, javaCommand, linesOf, recordJUnit, recordJava } from './support/java.mjs';
import { serve } from './support/server.mjs';

const [tillLine, bankLine] = ['TillTest', 'bank/Bank'].map(linesOf);
const lines = (marks) => marks.split(' ').map(bankLine);

describe('debugging Java', { concurrency: 2 }, () => {
  test('JDI goes back, beside a silent client and one that talks nonsense', async (t) => {
    const { file } = await recordJUnit('TillTest');
    const { jdwpPort: port } = await serve(t, file, ['--at', 'start']);
    const [silent, stranger] = [1, 2].map(() => connect(Number(port), '127.0.0.1').resume());
    t.after(() => silent.destroy());
    silent.write('JDWP-Handshake');
    stranger.write(`JDWP-Handshake${'\0'.repeat(11)}`);
    await once(stranger, 'close');

    const client = await run([...javaCommand('Client'), port, `${tillLine('check')}`]);
    const at = (move, mark, total) => `${move} ${tillLine(mark)} ${total}`;
    assert.deepEqual(
      client.stdout.trim().split('\n'),
      [
        at('breakpoint', 'check', 60),
        'call 1060',
        at('reverse', 'add', 30),
        at('reverse', 'add', 10),
        at('out', 'call', 30),
        at('backInto', 'return', 30),
        at('drop', 'call', 10),
        at('into', 'add', 10),
        at('over', 'return', 30),
        at('back', 'add', 10),
        at('backOut', 'call', 10),
        'set 99 5 7',
        at('entry', 'add', 10),
        at('read', 'add', 10),
        at('exit 30', 'return', 30),
        at('reverse', 'add', 10),
        at('reverse', 'add', 0),
        at('second', 'add', 30),
      ],
      client.stderr,
    );
  });

  test("steps lead through JUnit's own code from one method to the next", async (t) => {
    const { file, folder } = await recordJUnit('TillTest');
    const editor = await connectEditor(await serve(t, file));
    assert.equal((await editor.begin()).frame.line, tillLine('check'));
    const source = { path: join(folder, 'src/test/java/TillTest.java') };
    await editor.breakAt(source, { line: tillLine('opened') });
    await editor.move('reverseContinue');
    await editor.breakAt(source);
    assert.deepEqual(await editor.trail('next', 'stepBack'), ['loop', 'opened'].map(tillLine));
  });

  test('a program whose project was deleted', async (t) => {
    const { file, folder } = await recordJava(t, 'bank/Bank', ['bank.Bank']);
    const source = { path: join(folder, 'src/test/java/bank/Bank.java') };
    const open = async (t) => {
      const server = await serve(t, file);
      const editor = await connectEditor(server);
      return { server, editor, stop: await editor.begin() };
    };

    await t.test('opens in an editor at the failure, in its own source', async (t) => {
      const { editor, stop } = await open(t);
      assert.deepEqual(
        [stop.reason, stop.frame.name, stop.frame.line],
        ['exception', 'Bank.main', bankLine('fail')],
      );
      assert.match(
        (await editor.ask('source', { source: stop.frame.source })).content,
        /class Bank/,
      );
      assert.match(editor.console, /round 1\nround 2\nround 3\n/);

      const locals = await editor.open(await editor.localScope());
      assert.deepEqual(
        [locals.last.value, locals.bob.value],
        ['54', 'Account {owner: "bob", cents: 0}'],
      );
      const range = (await editor.open(locals.squares))['[100 … 199]'];
      const square = (await editor.open(range))[120];
      assert.deepEqual([square.value, square.evaluateName], ['14400', 'squares[120]']);

      const { threads } = await editor.ask('threads');
      const threadId = threads.find(({ name }) => name === 'guard').id;
      const { stackFrames } = await editor.ask('stackTrace', { threadId });
      const { id: frameId, line } = stackFrames.find(({ name }) => name === 'Bank.guard');
      assert.equal(line, bankLine('guard'));
      assert.equal(
        (await editor.ask('evaluate', { expression: 'never.getCount()', frameId })).result,
        '1',
      );
    });

    await t.test('evaluates as Java does, and no call leaves a mark', async (t) => {
      const { editor } = await open(t);
      const expected = {
        'last / 4 + 0.5': '13.5',
        '-7 % 3 + (1 << 33) + (-8 >>> 28)': '16',
        '2147483647 + 1 < 0 && 2147483647L + 1 > 0': 'true',
        '0.1f + 0.2f': '0.3',
        '1e10 + " " + 100f + " " + 0.002 + " " + -5.5 % 2 + " " + 0b11':
          '"1.0E10 100.0 0.002 -1.5 3"',
        'bob.owner == "bob"': 'true',
        "ann.owner + '!' + FEE + null": '"Zoë 😀!2null"',
        'ann.owner.equals("Zo\\u00eb 😀") ? all.size() : all.get(9).cents': '2',
        'all.get(1) == bob && all instanceof java.util.List': 'true',
        'String.valueOf(squares.length).length()': '3',
        'all.indexOf(bob) + Bank.FEE + Thread.currentThread().getName()': '"3main"',
        'ann.pay(102)': '154',
      };
      for (const [expression, value] of Object.entries(expected)) {
        assert.equal(await editor.value(expression), value, expression);
      }
      const faults = {
        nothing: /there is no nothing here/,
        'squares[250]': /index 250 is out of bounds/,
        'last / 0': /divides by zero/,
        'all.get(9)': /get\(\) threw java.lang.IndexOutOfBounds/,
        'last +': /ends too early/,
        [`${'('.repeat(5000)}1`]: /nested more than/,
      };
      for (const [expression, fault] of Object.entries(faults)) {
        await assert.rejects(editor.value(expression), fault);
      }
      await editor.move('stepBack');
      assert.equal(await editor.value('ann.cents'), '54');
    });

    await t.test('steps and stops at breakpoints in both directions', async (t) => {
      const { editor } = await open(t);
      assert.deepEqual(await editor.trail('stepBack', 'stepBack'), lines('fail square'));
      const condition = 'owner.startsWith("Zo") && amount < 30';
      const [set] = await editor.breakAt(source, { line: bankLine('pay'), condition });
      const stop = await editor.move('reverseContinue');
      assert.deepEqual(
        [stop.reason, stop.hitBreakpointIds, await editor.value('amount')],
        ['breakpoint', [set.id], '20'],
      );
      await eventually(() => assert.doesNotMatch(editor.console, /round 2/));
      assert.deepEqual(
        await editor.trail('next', 'stepOut', 'next', 'stepIn', 'next'),
        lines('paid ann bob pay paid'),
      );
      const restarted = await editor.move('restartFrame', { frameId: editor.frames[0].id });
      assert.deepEqual(
        [restarted.frame.line, await editor.value('cents')],
        [bankLine('pay'), '-1'],
      );

      await editor.breakAt(source, { line: bankLine('paid'), hitCondition: '% 3' });
      const counted = [];
      for (const move of ['reverseContinue', 'continue']) {
        counted.push(`${(await editor.move(move)).reason} ${await editor.value('amount')}`);
      }
      assert.deepEqual(counted, ['breakpoint 20', 'breakpoint 3']);
      await editor.move('reverseContinue');

      await editor.breakAt(source, { line: bankLine('paid'), logMessage: '{owner} has {cents}' });
      await eventually(() =>
        assert.match(editor.console, /😀 has 8\nbob has -1\nround 1\n.* has 26\n$/),
      );
      assert.deepEqual(await editor.trail('reverseContinue'), lines('first'));
      await editor.ask('setExceptionBreakpoints', { filters: ['uncaught'] });
      assert.deepEqual(await editor.trail('continue', 'continue', 'next'), lines('fail fail fail'));
    });

    await t.test("watches one object's field, and follows a variable", async (t) => {
      const { editor } = await open(t);
      const { variablesReference } = (await editor.open(await editor.localScope())).ann;
      const { dataId } = await editor.ask('dataBreakpointInfo', {
        variablesReference,
        name: 'cents',
      });
      await editor.ask('setDataBreakpoints', { breakpoints: [{ dataId }] });
      const seen = [];
      for (const move of ['reverseContinue', 'reverseContinue', 'continue']) {
        seen.push(`${(await editor.move(move)).reason} ${await editor.value('amount')}`);
      }
      assert.deepEqual(
        seen,
        [30, 20, 30].map((amount) => `data breakpoint ${amount}`),
      );

      await editor.move('stepOut');
      await Promise.all([editor.event('stopped'), editor.value("$lastChange('last')", 'repl')]);
      assert.deepEqual(
        [(await editor.look()).line, await editor.value('round')],
        [bankLine('ann'), '2'],
      );
    });

    await t.test('can be opened and stepped at every event', async (t) => {
      const server = await serve(t, file, ['--at', 'start']);
      const client = await connectCdp(t, server.url);
      await client.begin();
      const here = async () => (await client.send('TimeTravel.getPoint')).point;
      const eventOf = (point) => Number(point.split('.')[2]);
      const start = await here();
      await client.move('TimeTravel.goTo', { point: 'end' });
      const said = server.command.stderr;
      for (let event = eventOf(await here()); event > eventOf(start); event--) {
        await client.move('TimeTravel.goToEvent', { process: 1, thread: 0, event });
        const from = await here();
        await client.move('TimeTravel.stepBackInto');
        const to = await here();
        assert.ok(eventOf(to) <= event && (to !== from || from === start), `${from} to ${to}`);
      }
      assert.equal(server.command.stderr, said);
    });

    await t.test('is on the timeline page, which jdb follows and leads', async (t) => {
      const server = await serve(t, file);
      const page = await openPage(t, server.timeline);
      const devtools = new DevTools(page, page.frameLocator('iframe'));
      const isAt = async (mark) => {
        const place = `Bank.java:${bankLine(mark)}`;
        await page.getByRole('status').filter({ hasText: place }).waitFor();
        await eventually(async () => assert.equal(await devtools.location(), place));
      };
      await isAt('fail');
      assert.match(await devtools.source(), /Integer\.parseInt/);
      const jdb = start(t, ['jdb', '-attach', `127.0.0.1:${server.jdwpPort}`]);
      const tell = (command, answer) => {
        jdb.child.stdin.write(`${command}\n`);
        return jdb.expect('stdout', answer);
      };
      await jdb.expect('stdout', /main\[1\]/);

      await page.getByText('round 2', { exact: true }).click();
      await isAt('say');
      await page.getByRole('button', { name: 'Back', exact: true }).click();
      await page.waitForURL(/#at=1\.0\.\d+\.[1-9]/);
      await tell('cont', new RegExp(`line=${bankLine('say')} [^]*main\\[1\\]`));
      await tell('eval reprise.Time.back()', /= true/);
      await tell('cont', new RegExp(`line=${bankLine('bob')} `));
      await isAt('bob');
      assert.deepEqual(page.errors, []);
    });
  });

  test('a step stays with its virtual thread', { skip: JDK < 21 }, async (t) => {
    const { file, folder } = await recordJava(t, 'Virtual');
    const line = linesOf('Virtual');
    const editor = await connectEditor(await serve(t, file));
    await editor.begin();
    const source = { path: join(folder, 'src/test/java/Virtual.java') };
    await editor.breakAt(source, { line: line('sleep'), condition: 'id == 2' });
    await editor.move('continue');
    const stop = await editor.move('next');
    assert.deepEqual([stop.frame.line, await editor.value('id')], [line('work'), '2']);
  });

  test('a session goes from a JVM to a Node and back', async (t) => {
    const { file } = await recordJava(t, 'Parent', ['Parent', 'node', '-p', '6 * 7']);
    const client = await connectCdp(t, (await serve(t, file)).url);
    await client.begin();
    const { point } = await client.send('TimeTravel.getPoint');
    await client.move('TimeTravel.goToEvent', { process: 2, thread: 0, event: 2 ** 40 });
    assert.equal(await client.evaluate('process.execArgv[1]'), '6 * 7');
    await client.move('TimeTravel.goTo', { point });
    assert.equal(await client.evaluate('args[2]'), '6 * 7');
    await client.move('Debugger.resume');
    assert.equal(await client.evaluate('child.exitValue()'), 0);
  });
});
