// Java IDEs see in a replay what they see in a live JVM. Microsoft's java-debug comes from Maven
// Central, and JAVA_HOME chooses the JDK.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { run, start } from '../e2e/support/command.mjs';
import { connectEditor } from '../e2e/support/editor.mjs';
import { JAVAC, javaCommand, linesOf, recordJava, sourceOf } from '../e2e/support/java.mjs';
import { scratch } from '../e2e/support/scratch.mjs';
import { serve } from '../e2e/support/server.mjs';

const JAVA_DEBUG = 'com.microsoft.java:com.microsoft.java.debug.core:0.25.1';
const LIVE = '-agentlib:jdwp=transport=dt_socket,server=y,suspend=y,address=127.0.0.1:0';
const SHOP = sourceOf('ide/Shop');
const lineOf = linesOf('ide/Shop');

async function startLive(t, name, ...args) {
  const [java, ...rest] = javaCommand(name);
  const [, port] = await start(t, [java, LIVE, ...rest, ...args]).expect('stdout', /: (\d+)\n/);
  return port;
}

function buildJavaDebug(t) {
  const cwd = scratch(t);
  const [group, artifact, version] = JAVA_DEBUG.split(':');
  writeFileSync(
    join(cwd, 'pom.xml'),
    `<project><modelVersion>4.0.0</modelVersion>
       <groupId>example</groupId><artifactId>ide</artifactId><version>1</version>
       <dependencies><dependency>
         <groupId>${group}</groupId><artifactId>${artifact}</artifactId><version>${version}</version>
       </dependency></dependencies>
     </project>`,
  );
  execFileSync('mvn', ['-B', '-q', 'dependency:copy-dependencies'], { cwd, stdio: 'pipe' });
  const classPath = `${cwd}:${cwd}/target/dependency/*`;
  const [javac, ...options] = [...JAVAC, '-cp', classPath, '-d', cwd];
  execFileSync(javac, [...options, sourceOf('ide/VsCode')]);
  return classPath;
}

/** Gives an editor that is attached through java-debug, and its first stop. */
async function attach(t, classPath, port, ...marks) {
  const adapter = start(t, ['java', '-cp', classPath, 'ide.VsCode', SHOP, 'ide.Shop']);
  const editor = await connectEditor({
    dapPort: Number((await adapter.expect('stdout', /port (\d+)\n/))[1]),
  });
  editor.abilities = { adapterID: 'java', pathFormat: 'path', linesStartAt1: true };
  const configuration = {
    hostName: '127.0.0.1',
    port: Number(port),
    stepFilters: { skipClasses: ['java.*'] },
  };
  const stop = await editor.begin(configuration, () =>
    editor.breakAt({ path: SHOP }, ...marks.map((mark) => ({ line: lineOf(mark) }))),
  );
  return { editor, stop };
}

async function variablesOf(editor) {
  const { scopes } = await editor.ask('scopes', { frameId: editor.frames[0].id });
  return editor.open(scopes[0]);
}

/** What the editor shows, without the ids of objects. */
async function picture(editor, { reason, frame }) {
  const values = Object.values(await variablesOf(editor)).map(
    ({ name, value }) => `${name} = ${value}`,
  );
  return `${reason} at ${frame.line}: ${values.join(', ').replaceAll(/@\d+/g, '')}`;
}

async function walkThroughShop(t, classPath, port) {
  const { editor, stop } = await attach(t, classPath, port, 'first', 'call', 'joined');
  await editor.ask('setExceptionBreakpoints', { filters: ['uncaught'] });
  const pictures = [await picture(editor, stop)];
  const moves =
    'stepIn stepOut next next stepIn next next continue stepIn stepOut next stepIn restartFrame continue continue';
  for (const move of moves.split(' '))
    pictures.push(await picture(editor, await editor.move(move, { frameId: editor.frames[0].id })));
  await Promise.all([
    editor.event('terminated'),
    editor.ask('continue', { threadId: editor.threadId }),
  ]);
  return pictures;
}

test("JDI gets the answers that the JDK's own agent gives", async (t) => {
  const { file } = await recordJava(t, 'ide/Shop', ['ide.Shop', 'fail']);
  const ask = async (port) => (await run([...javaCommand('ide/Ide'), port, SHOP])).stdout;
  const live = await ask(await startLive(t, 'ide/Shop', 'fail'));
  const replayed = await ask((await serve(t, file, ['--at', 'start'])).jdwpPort);
  assert.match(live, /^paused at: fail$/m);
  assert.equal(replayed.replace(/^backwards\n[^]*(?=^paused at)/m, ''), live);
});

test('ids last through collections, class loaders and virtual threads', async (t) => {
  const { file } = await recordJava(t, 'ide/Churn', ['-Xmn8m', 'ide.Churn']);
  const { jdwpPort } = await serve(t, file, ['--at', 'start']);
  const client = await run([...javaCommand('ide/ChurnIde'), jdwpPort, sourceOf('ide/Churn')]);
  assert.deepEqual(
    client.stdout.trim().split('\n'),
    [
      'wrong and lost: 0, 0',
      'namesakes: 12, 0',
      'last exit: slowly, 75025, namesakes',
      'two threads: false, true',
      'the first again: true, true',
    ],
    client.stderr,
  );
});

test("VS Code's Java debugger", async (t) => {
  const classPath = buildJavaDebug(t);
  const { file } = await recordJava(t, 'ide/Shop', ['ide.Shop', 'fail']);

  await t.test('shows what it shows of a live JVM', async (t) => {
    const live = await walkThroughShop(t, classPath, await startLive(t, 'ide/Shop', 'fail'));
    const { jdwpPort } = await serve(t, file, ['--at', 'start']);
    assert.match(live.join('\n'), /step at \d+: .*, label = StringBuilder "pen"/);
    assert.deepEqual(await walkThroughShop(t, classPath, jdwpPort), live);
  });

  await t.test('opens at the failure, and goes back from there', async (t) => {
    const { editor, stop } = await attach(t, classPath, (await serve(t, file)).jdwpPort, 'first');
    assert.deepEqual([stop.reason, stop.frame.line], ['exception', lineOf('fail')]);
    const { mug } = await variablesOf(editor);

    await editor.value('reprise.Time.reverse()');
    const hit = await editor.move('continue');
    assert.deepEqual([hit.reason, hit.frame.line], ['breakpoint', lineOf('first')]);
    assert.equal((await variablesOf(editor)).mug.value, mug.value); // which has the object's id

    await editor.value('reprise.Time.back()');
    assert.equal((await editor.move('next')).frame.line, lineOf('first') - 1);
    await editor.value('reprise.Time.back()');
    assert.equal((await editor.move('continue')).frame.line, lineOf('first') - 2);
    const { description } = await editor.ask('exceptionInfo', { threadId: editor.threadId });
    assert.match(description, /reprise.Pause: the replay has gone back to here/);

    // The thread is seen, is gone as the replay goes back, and is there again.
    for (const round of [1, 2]) {
      await editor.breakAt({ path: SHOP }, { line: lineOf('help') });
      await editor.move('continue');
      const { threads } = await editor.ask('threads');
      assert.match(threads.find(({ id }) => id === editor.threadId).name, /helper/, `${round}`);
      await editor.breakAt({ path: SHOP }, { line: lineOf('first') });
      await editor.value('reprise.Time.reverse()');
      await editor.move('continue');
    }
  });
});
