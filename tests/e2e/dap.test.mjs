// Editors, over the Debug Adapter Protocol.
import assert from 'node:assert/strict';
import { createConnection } from 'node:net';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { test } from 'node:test';
import { connect } from './support/cdp.mjs';
import { REPRISE, start } from './support/command.mjs';
import { Editor, connectEditor } from './support/editor.mjs';
import { eventually } from './support/eventually.mjs';
import { recordProject, recordSource } from './support/record.mjs';
import { scratch } from './support/scratch.mjs';
import { serve } from './support/server.mjs';
import { CART, lineOf, recordShop, writeFiles } from './support/shop.mjs';

const lines = (names) => names.split(' ').map(lineOf);

test('an editor on a failing TypeScript test whose project was deleted', async (t) => {
  const { file, folder, sources } = await recordShop();
  const cart = { path: join(folder, 'src/cart.ts') };
  const open = async (t, configuration) => {
    const server = await serve(t, file);
    const editor = await connectEditor(server);
    return { server, editor, stop: await editor.begin(configuration) };
  };

  await t.test('opens at the failure, with its message and its variables', async (t) => {
    const { editor, stop, server } = await open(t);
    assert.ok(editor.capabilities.supportsStepBack);
    await server.command.expect('stderr', new RegExp(`"debugServer": ${server.dapPort} `));
    assert.deepEqual([stop.reason, stop.frame.line], ['exception', lineOf('check')]);
    assert.match((await editor.ask('exceptionInfo')).description, /takes a tenth off.*0 !== 900/s);
    const locals = await editor.open(await editor.localScope());
    assert.match(locals.cart.value, /Cart \{items: Array\(3\), total: 0\}$/);
    const items = await editor.open((await editor.open(locals.cart)).items);
    assert.deepEqual(
      [items[1].value, items[1].evaluateName],
      ['{name: "jam", cents: 450}', 'cart.items[1]'],
    );

    const frameId = stop.frame.id;
    const complete = async (text, where = { frameId }) => {
      const column = text.length + 1;
      const { targets } = await editor.ask('completions', { text, column, ...where });
      return targets.map(({ label }) => label);
    };
    assert.deepEqual(await complete('"😀" + cart.d'), ['discount']);
    assert.deepEqual(await complete('car'), ['cart']);
    assert.deepEqual(await complete('$backO'), ['$backOut']);
    await assert.rejects(
      editor.value('nothing'),
      /^Error: ReferenceError: nothing is not defined$/,
    );
    // With no frame, the scope is the global one.
    assert.deepEqual(await complete('car', {}), []);
    assert.deepEqual(await complete('structuredC', {}), ['structuredClone']);
    const expression = '[typeof cart, typeof process].join()';
    assert.equal((await editor.ask('evaluate', { expression })).result, '"undefined,object"');
    const { sources: loaded } = await editor.ask('loadedSources');
    assert.equal(loaded.filter(({ path }) => path === cart.path).length, 1);
  });

  await t.test('data breakpoints stop in both directions', async (t) => {
    const { editor } = await open(t);
    const { variablesReference } = (await editor.open(await editor.localScope())).cart;
    const { dataId } = await editor.ask('dataBreakpointInfo', {
      variablesReference,
      name: 'total',
    });
    const { breakpoints } = await editor.ask('setDataBreakpoints', { breakpoints: [{ dataId }] });
    const seen = [];
    for (const move of [
      'reverseContinue',
      'reverseContinue',
      'reverseContinue',
      'continue',
      'continue',
    ]) {
      const { reason, hitBreakpointIds, frame } = await editor.move(move);
      assert.deepEqual([reason, hitBreakpointIds], ['data breakpoint', [breakpoints[0].id]]);
      seen.push([frame.line, await editor.value('this.total')]);
    }
    const [cut, sum, say] = lines('cut sum say');
    assert.deepEqual(seen, [
      [cut, '1000'],
      [sum, '750'],
      [sum, '300'],
      [say, '750'],
      [say, '1000'],
    ]);
  });

  await t.test('function breakpoints, restarting a frame, and commands', async (t) => {
    const { editor } = await open(t);
    const { breakpoints } = await editor.ask('setFunctionBreakpoints', {
      breakpoints: [{ name: 'Cart.add' }, { name: 'remove' }],
    });
    assert.deepEqual(
      breakpoints.map(({ verified }) => verified),
      [true, false],
    );
    const { reason, frame } = await editor.move('reverseContinue');
    assert.deepEqual([reason, frame.line], ['function breakpoint', lineOf('enter')]);
    assert.equal(await editor.value('item.name'), '"rye"');
    await editor.ask('setFunctionBreakpoints', { breakpoints: [] });
    const restarted = await editor.move('restartFrame', { frameId: editor.frames[1].id });
    assert.equal(restarted.frame.line, lineOf('make'));
    await editor.trail('next', 'next');
    const typed = await editor.move('evaluate', { expression: '$back()', context: 'repl' });
    assert.equal(typed.frame.line, lineOf('tea'));
  });

  await t.test('output and logpoints go up to the present', async (t) => {
    const { editor } = await open(t);
    const said = () => editor.console.match(/^(added \w+|100% .*)/gm);
    assert.deepEqual(said(), ['added tea', 'added jam', 'added rye']);
    await editor.breakAt(
      cart,
      { line: lineOf('push'), logMessage: '100% of {item.cents} on {{ before }}' },
      { line: lineOf('say'), condition: 'item.name === "jam"' },
    );
    await editor.move('reverseContinue');
    assert.deepEqual(said(), [
      '100% of 300 on {before: 0}',
      'added tea',
      '100% of 450 on {before: 300}',
    ]);
  });

  await t.test('a checkout elsewhere is used as far as it is the same', async (t) => {
    const checkout = join(scratch(t), 'mon dépôt');
    writeFiles(checkout, {
      'test/cart.test.ts': `\uFEFF${sources['test/cart.test.ts'].replaceAll('\n', '\r\n')}`,
      'src/cart.ts': `// edited\n${CART}`,
    });
    const { editor, stop } = await open(t, { cwd: checkout });
    const local = { name: 'cart.test.ts', path: join(checkout, 'test/cart.test.ts') };
    assert.deepEqual(stop.frame.source, local);
    const [edited] = await editor.breakAt({ path: join(checkout, 'src/cart.ts') }, { line: 14 });
    assert.deepEqual([edited.verified, /differs/.test(edited.message)], [false, true]);

    await editor.breakAt(local, { line: lineOf('jam') });
    assert.deepEqual(await editor.trail('reverseContinue', 'stepIn'), lines('jam enter'));
    const { source } = editor.frames[0];
    assert.equal((await editor.ask('source', source)).content, CART);
    await editor.breakAt(source, { line: lineOf('cut') });
    assert.deepEqual(await editor.trail('continue'), lines('cut'));
  });

  await t.test('it follows the moves of another client, also to another process', async (t) => {
    const { editor, server } = await open(t);
    await editor.breakAt(cart, { line: lineOf('cut') });
    const other = await connect(t, server.url);
    const { point } = await other.send('TimeTravel.getPoint');
    const follow = async (method, params) => {
      await Promise.all([editor.event('stopped'), other.send(method, params)]);
      return (await editor.ask('threads')).threads[0].name;
    };
    assert.equal(await follow('TimeTravel.goToEvent', { process: 1, event: 1 }), 'Process 1');
    assert.equal(await follow('TimeTravel.goTo', { point }), `Process ${point.split('.')[0]}`);
    assert.deepEqual(await editor.trail('reverseContinue'), lines('cut'));
  });

  for (const named of [true, false]) {
    await t.test(
      `reprise dap, with the file in its ${named ? 'arguments' : 'configuration'}`,
      async (t) => {
        const adapter = start(t, [REPRISE, 'dap', ...(named ? [file] : [])]);
        const editor = editorOn(adapter);
        assert.equal(
          (await editor.begin(named ? {} : { recording: file })).frame.line,
          lineOf('check'),
        );
        await editor.ask('disconnect');
        assert.equal((await adapter.finish()).status, 0);
      },
    );
  }
});

function editorOn({ child }) {
  const editor = new Editor();
  editor.connect(child.stdout.pipe(new PassThrough()), child.stdin);
  return editor;
}

test('reprise dap tells the editor why it cannot start', async (t) => {
  const editor = editorOn(start(t, [REPRISE, 'dap']));
  await editor.ask('initialize', { adapterID: 'node' });
  await assert.rejects(editor.ask('launch', { recording: '/no/such.reprise' }), /such\.reprise/);
});

async function debugSource(t, source, abilities) {
  const { file, folder } = await recordSource(t, source);
  const server = await serve(t, file, ['--at', 'start']);
  const editor = await connectEditor(server);
  Object.assign(editor.abilities, abilities);
  await editor.begin();
  return Object.assign(editor, { server, main: { path: join(folder, 'main.js') } });
}

const DOUBLING = `function double(n) {
  // A breakpoint here moves down.
  return n * 2;
}
for (let i = 0; i < 4; i++) console.log('gives', double(i));`;

test('long arrays come in pages, and getters only when asked for', async (t) => {
  const editor = await debugSource(
    t,
    `const list = Array.from({ length: 1e6 }, (_, i) => i * 2);
    const box = { get heavy() { return [list.length]; }, map: new Map([['k', 1]]) };
    debugger;`,
  );
  await editor.move('continue');
  const { list, box } = await editor.open(await editor.localScope());
  assert.equal(list.indexedVariables, 1e6);
  const page = await editor.open(list, { filter: 'indexed', start: 999_998, count: 100 });
  assert.deepEqual(
    Object.values(page).map(({ name, value }) => `${name}=${value}`),
    ['999998=1999996', '999999=1999998'],
  );
  assert.equal((await editor.open(list, { filter: 'named' })).length.value, '1000000');
  const { heavy, map } = await editor.open(box);
  assert.equal(map.value, 'Map(1) {"k" => 1}');
  assert.ok(heavy.presentationHint.lazy);
  assert.equal((await editor.open(heavy)).heavy.value, '(1) [1000000]');
});

test('a data breakpoint follows a local variable', async (t) => {
  const editor = await debugSource(
    t,
    [
      '(function () {',
      'let n = 1;',
      'n = 2;',
      'debugger;',
      'Math.abs(n);',
      'n = 3;',
      'return n;',
      '})();',
    ].join('\n'),
  );
  await editor.move('continue');
  const { variablesReference } = await editor.localScope();
  const { dataId } = await editor.ask('dataBreakpointInfo', { variablesReference, name: 'n' });
  await editor.ask('setDataBreakpoints', { breakpoints: [{ dataId }] });
  const moves = ['continue', ...Array(3).fill('reverseContinue'), 'continue'];
  assert.deepEqual(await editor.trail(...moves), [7, 6, 4, 3, 4]);
});

test('exception filters, and the stack that scheduled a callback', async (t) => {
  const editor = await debugSource(
    t,
    `try { throw new RangeError('early'); } catch {}
    setTimeout(function late() {
      throw new TypeError('late');
    });`,
  );
  await editor.ask('setExceptionBreakpoints', { filters: ['uncaught'] });
  assert.deepEqual(await editor.trail('continue'), [3]);
  const scheduled = editor.frames.findIndex(({ presentationHint }) => presentationHint === 'label');
  assert.equal(editor.frames[scheduled + 1].line, 2);
  await editor.ask('setExceptionBreakpoints', { filters: ['all'] });
  assert.equal((await editor.move('reverseContinue')).reason, 'exception');
  const { exceptionId, description } = await editor.ask('exceptionInfo');
  assert.deepEqual([exceptionId, description], ['RangeError', 'RangeError: early']);
});

test('a breakpoint holds in a script that the first pass has yet to meet', async (t) => {
  const files = {
    'main.js': `for (let i = 0; i < 3e8; i++);\nrequire('./late.js');`,
    'late.js': 'exports.a = 1;\n\nexports.b = 2;',
  };
  const { file, folder } = await recordProject(t, (at) => writeFiles(at, files), [
    'node',
    'main.js',
  ]);
  const editor = await connectEditor(await serve(t, file));
  await editor.begin({}, () => editor.breakAt({ path: join(folder, 'late.js') }, { line: 2 }));
  const { frame } = await editor.move('continue');
  assert.deepEqual([frame.source.name, frame.line], ['late.js', 3]);
});

test('pause interrupts an endless evaluation', async (t) => {
  const editor = await debugSource(t, 'const a = 1;');
  const endless = assert.rejects(editor.value('for (;;);'), /cut short/);
  await editor.move('pause');
  await endless;
  assert.equal(await editor.value('6 * 7'), '42');
});

test('breakpoints that come to the same place all hold', async (t) => {
  const editor = await debugSource(t, DOUBLING);
  const [, plain] = await editor.breakAt(
    editor.main,
    { line: 2, logMessage: 'n={n}' },
    { line: 3 },
  );
  assert.deepEqual((await editor.move('continue')).hitBreakpointIds, [plain.id]);
  assert.match(editor.console, /^n=0$/m);

  await editor.ask('setFunctionBreakpoints', { breakpoints: [{ name: 'double' }] });
  await editor.breakAt(editor.main);
  assert.equal((await editor.move('continue')).reason, 'function breakpoint');
  await editor.ask('setFunctionBreakpoints', { breakpoints: [] });

  const other = await connectEditor(editor.server);
  await other.begin();
  await other.breakAt(editor.main, { line: 3, condition: 'n === 3' });
  await editor.breakAt(editor.main, { line: 3, condition: 'n === 2' });
  assert.equal((await editor.move('continue')).reason, 'breakpoint');
  assert.equal(await editor.value('n'), '2');
});

test('a condition or a log message that cannot be parsed is refused', async (t) => {
  const editor = await debugSource(
    t,
    `class Box { #n = 0; grow() {\nthis.#n++;\n} }\nconst box = new Box();\nbox.grow();\nbox.grow();`,
  );
  const [condition, message, sound] = await editor.breakAt(
    editor.main,
    { line: 5, condition: 'box ==== 1' },
    { line: 6, logMessage: 'it is {box +}' },
    { line: 2, condition: 'this.#n === 1' },
  );
  assert.deepEqual([condition.verified, message.verified, sound.verified], [false, false, true]);
  assert.match(condition.message, /^SyntaxError: Unexpected token '='$/);
  assert.deepEqual(await editor.trail('continue'), [2]);
});

test('getters of every kind are called on the object that was opened', async (t) => {
  const editor = await debugSource(
    t,
    `class Base { #n = 2; get twice() { return this.#n * 2; } get #half() { return this.#n / 2; } }
    const box = new (class extends Base {})(), tagged = { get [Symbol('tag')]() { return 7; } };
    const list = Object.defineProperty([1, 2], 0, { get() { throw new Error('no'); } });
    debugger;`,
  );
  await editor.move('continue');
  const { box, tagged, list } = await editor.open(await editor.localScope());
  const got = async (owner, name) => (await editor.open((await editor.open(owner))[name]))[name];
  const above = async (owner) => (await editor.open(owner))['[[Prototype]]'];
  assert.equal((await got(await above(await above(box)), 'twice')).value, '4');
  assert.equal((await got(box, '#half')).value, '1');
  const tag = await got(tagged, 'Symbol(tag)');
  assert.deepEqual([tag.value, tag.evaluateName], ['7', undefined]);
  assert.equal((await editor.open(list))[1].value, '2');
});

test('an editor that cannot clear its console misses no output', async (t) => {
  const editor = await debugSource(t, DOUBLING, { supportsANSIStyling: false });
  await editor.breakAt(editor.main, { line: 3, condition: 'n === 2' });
  await editor.move('continue');
  await editor.breakAt(editor.main, { line: 3, logMessage: 'n={n}' });
  await eventually(() => assert.match(editor.console, /starts again here\)\nn=0\ngives 0\n/));
  await editor.move('continue');
  assert.match(editor.console, /n=3\ngives 6\n$/);
  await editor.breakAt(editor.main, { line: 3, condition: 'n === 1' });
  await editor.move('reverseContinue');
  assert.match(editor.console, /in the future\)\n$|starts again here\)\ngives 0\n$/);
});

test('a logged object opens as it was then, even after a move', async (t) => {
  const editor = await debugSource(
    t,
    `const cart = { items: ['tea'] };
    console.log('has', cart);
    cart.items.push('jam');
    debugger;
    cart.items = null;`,
  );
  const outputs = [];
  editor.on('output', ({ body }) => outputs.push(body));
  await editor.trail('continue', 'next');
  const { '': line } = await editor.open(outputs.find(({ output }) => output.startsWith('has')));
  assert.equal(line.value, 'has {items: Array(1)}');
  const { items } = await editor.open((await editor.open(line))[1]);
  const opened = await editor.open(items);
  assert.deepEqual([opened[0].value, opened.length.value], ['"tea"', '1']);
  const beyond = { variablesReference: line.variablesReference + 1 };
  await assert.rejects(editor.open(beyond), /no longer has that entry/);
});

test('output goes on after a NUL', async (t) => {
  const editor = await debugSource(t, `process.stdout.write('a\\0b\\n'); console.log('c\\0d');`);
  await editor.move('continue');
  assert.match(editor.console, /\nab\ncd\n$/);
});

test('an endless evaluation ends when its client leaves', async (t) => {
  const editor = await debugSource(t, 'const a = 1;');
  const leaver = await connect(t, editor.server.url);
  await leaver.begin();
  const endless = [leaver.evaluate('for (;;);'), leaver.evaluate('while (true);')];
  leaver.socket.close();
  await Promise.allSettled(endless);
  const newcomer = await connect(t, editor.server.url);
  await newcomer.begin();
  assert.equal(await newcomer.evaluate('6 * 7'), 42);
});

test('bad input gets an error or a closed connection, and the server lives', async (t) => {
  const editor = await debugSource(t, 'const a = 1;');
  const frame = (text) => `Content-Length: ${Buffer.byteLength(text)}\r\n\r\n${text}`;
  const send = (bytes) => {
    const socket = createConnection(editor.server.dapPort, '127.0.0.1').on('error', () => {});
    const heard = { text: '', closed: new Promise((resolve) => socket.on('close', resolve)) };
    socket.on('data', (data) => (heard.text += data)).write(bytes);
    t.after(() => socket.destroy());
    return heard;
  };

  const request = frame('{"seq":1,"type":"request","command":"threads"}');
  for (const bytes of [
    `POST / HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: text/plain\r\n${request}${request}`,
    'Content-Length: 99999999999999999999999\r\n\r\n',
    'Content-Length: -5\r\n\r\n',
    `Content-Length: ${' '.repeat(1000)}`,
  ]) {
    const heard = send(bytes);
    await heard.closed;
    assert.equal(heard.text, '');
  }
  for (const text of ['{', '[]', '['.repeat(1e6), '{"command":7}', '{"command":"setVariable"}']) {
    const heard = send(frame(text));
    await eventually(() => assert.match(heard.text, /"success":false,"message":"[^"]/));
  }

  const commands =
    `attach setBreakpoints setFunctionBreakpoints setExceptionBreakpoints scopes source
    setDataBreakpoints dataBreakpointInfo breakpointLocations stackTrace variables evaluate completions
    exceptionInfo`.split(/\s+/);
  const fields = `source breakpoints filters frameId variablesReference name text expression line
    column endLine startFrame levels start count sourceReference cwd`.split(/\s+/);
  for (const odd of [
    null,
    -1,
    1,
    1e300,
    '',
    'x',
    [null, 1, {}],
    { path: '', sourceReference: -1 },
  ]) {
    const args = Object.fromEntries(fields.map((field) => [field, odd]));
    for (const command of commands) await editor.ask(command, args).catch(() => {});
  }
  assert.equal(await editor.value('6 * 7'), '42');
});
