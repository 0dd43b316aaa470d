// A JVM's native code is recorded: JNI libraries, the JDK's own among them, and java.lang.foreign.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, test } from 'node:test';
import { connectEditor } from './support/editor.mjs';
import { JAVAC, JDK, compile, linesOf, sourceOf } from './support/java.mjs';
import { askForLines } from './support/questions.mjs';
import { assertReplays, infoOf, recordProject, withoutSummary } from './support/record.mjs';
import { serve } from './support/server.mjs';
import { sharedFolder } from './support/shared.mjs';

const ALLOW_NATIVE = '--enable-native-access=ALL-UNNAMED';
const nativesLine = linesOf('native/Natives');

const buildLibraries = () =>
  sharedFolder('jni-libraries', (cwd) => {
    const javac = realpathSync(execFileSync('which', ['javac'], { encoding: 'utf8' }).trim());
    const headers = ['include', 'include/linux'].map((name) => `-I${dirname(javac)}/../${name}`);
    const build = (name, input, language, ...options) =>
      execFileSync('c++', ['-shared', '-fPIC', '-o', `lib${name}.so`, language, '-', ...options], {
        cwd,
        input,
      });
    build('needed', 'int needed(void) { return 11; }', '-xc');
    build('plugin', 'int plugin(void) { return 12; }', '-xc');
    const source = readFileSync(join(dirname(sourceOf('native/Natives')), 'natives.cc'));
    build('natives', source, '-xc++', ...headers, '-L.', '-lneeded', '-Wl,-rpath,$ORIGIN');
    build('broken', 'extern int absent; int broken(void) { return absent; }', '-xc');
  });

const addLibraries = (folder) => cpSync(buildLibraries(), join(folder, 'lib'), { recursive: true });

function recordNatives(t, ...args) {
  const fill = (folder) => {
    addLibraries(folder);
    compile(folder, 'native/Natives');
    cpSync(sourceOf('native/Natives'), join(folder, 'src/test/java/Natives.java'));
  };
  const options = ['-Xmx128m', '-XX:-CreateCoredumpOnCrash', '-Djava.awt.headless=true'];
  const argv = ['java', ALLOW_NATIVE, ...options, '-cp', 'target/test-classes', 'Natives', ...args];
  const env = { TZ: 'Asia/Tokyo', LC_ALL: 'C.UTF-8' };
  return recordProject(t, fill, argv, { env, flags: ['--search'] });
}

describe("a JVM's native code", () => {
  test('JNI libraries replay without their files, and can be debugged backwards', async (t) => {
    const recording = await recordNatives(t);
    assert.equal(withoutSummary(recording.stderr), '');
    for (const line of [
      /^refused libbroken\.so: undefined symbol: absent$/m,
      /^intact 1 needed 11 plugin 12 line 46 hour 9; /m,
      /^sum 34\.5$/m,
      /^heard 90$/m,
      /^filled 7$/m,
      /^loaded true /m,
      /^mapped a$/m,
      /^pixel ffffffff$/m,
      /^printed one$/m,
      /^printed two$/m,
    ])
      assert.match(recording.stdout, line);
    await assertReplays(recording);

    const editor = await connectEditor(await serve(t, recording.file, ['--at', 'end']));
    await editor.begin();
    const path = join(recording.folder, 'src/test/java/Natives.java');
    await editor.breakAt({ path }, { line: nativesLine('hear') });
    const drawn = [...recording.stdout.matchAll(/ drew (\d+)/g)].map((match) => match[1]);
    for (const expected of drawn.slice(-2).reverse()) {
      await editor.move('reverseContinue');
      assert.equal(await editor.value('drawn'), expected);
    }
  });

  test('a crash in a library opens at the call', async (t) => {
    const { file } = await recordNatives(t, 'crash');
    const [failure] = (await infoOf(file)).failures;
    assert.match(failure.message, /^crashed with SIGSEGV in Java_Natives_crash /);
    assert.deepEqual([failure.line, failure.guessed], [nativesLine('crash'), false]);
  });

  test('downcalls and upcalls replay', { skip: JDK < 21 }, async (t) => {
    const preview = JDK === 21 ? ['--enable-preview'] : [];
    const fill = (cwd) => {
      addLibraries(cwd);
      cpSync(sourceOf('native/Foreign'), join(cwd, 'Foreign.java'));
      const [javac, ...options] = [...JAVAC, ...preview, '-source', `${JDK}`, 'Foreign.java'];
      execFileSync(javac, options, { cwd, stdio: 'pipe' });
    };
    const recording = await recordProject(t, fill, ['java', ALLOW_NATIVE, ...preview, 'Foreign']);
    assert.equal(withoutSummary(recording.stderr), '');
    assert.match(
      recording.stdout,
      /^own id true .*\nsorted \[1, 2, 3\]\nthread 7 .*\n3 rest 2 errno 9, 0.5 6 7\nplugin 12\n/,
    );
    await assertReplays(recording);
    const at = `Foreign.java:${linesOf('native/Foreign')('compare')}`;
    const hits = await askForLines('log', recording.file, '--at', at, 'a + b');
    assert.ok(hits.length >= 2, 'three numbers take two comparisons');

    const argv = ['java', ALLOW_NATIVE, ...preview, 'Foreign$Late'];
    const late = await recordProject(t, fill, argv);
    assert.deepEqual([late.status, late.stdout], [0, 'freed\n']);
  });
});
