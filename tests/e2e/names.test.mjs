// Imported and renamed names work as they were written. tests/matrix has more compilers.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { buildSync, transformSync } from 'esbuild';
import ts from 'typescript';
import { connect } from './support/cdp.mjs';
import { NAMED_IMPORT, NAMED_SCRIPT, NAMED_SOURCES, checkNames } from './support/names.mjs';
import { recordProject, recordSource } from './support/record.mjs';
import { serve } from './support/server.mjs';
import { writeFiles } from './support/shop.mjs';

const sources = { ...NAMED_SOURCES, main: `${NAMED_IMPORT}\n${NAMED_SCRIPT}` };

function compileWithTsc(folder) {
  const compilerOptions = { target: 'es5', esModuleInterop: true, inlineSourceMap: true };
  for (const [name, text] of Object.entries(sources)) {
    const { outputText } = ts.transpileModule(text, { fileName: `${name}.ts`, compilerOptions });
    writeFiles(folder, { [`${name}.js`]: outputText });
  }
}

const esbuild = (options) => (folder) =>
  buildSync({
    absWorkingDir: folder,
    outdir: '.',
    platform: 'node',
    format: 'cjs',
    sourcemap: true,
    ...options,
  });

const COMPILERS = {
  'tsc, to ES5': { compile: compileWithTsc },
  esbuild: { compile: esbuild({ entryPoints: ['*.ts'] }) },
  'a minified bundle': {
    compile: esbuild({ entryPoints: ['main.ts'], bundle: true, minify: true }),
    bundles: true,
  },
};

for (const [name, { compile, bundles }] of Object.entries(COMPILERS)) {
  test(name, async (t) => {
    const fill = (folder) => {
      for (const [path, text] of Object.entries(sources))
        writeFiles(folder, { [`${path}.ts`]: text });
      compile(folder);
    };
    const recording = await recordProject(t, fill, ['node', 'main.js']);
    await checkNames(t, recording, { extension: 'ts', bundles });
  });
}

test("a browser's DevTools, which map names themselves, get no name mapped twice", async (t) => {
  // The minifier gives these parameters each other's names.
  const letters = [...'abcdefghijklmnopqrstuvwxyz'];
  const { code } = transformSync(
    `function spell(${letters}) { throw new Error([${letters}]); } spell(...'${letters.join('')}');`,
    { minify: true, sourcemap: 'inline', sourcefile: 'spell.js' },
  );
  const compiled = /spell\((.*?)\)/.exec(code)[1].split(',');
  assert.notDeepEqual(compiled, letters);
  const { url } = await serve(t, (await recordSource(t, code)).file);
  for (const [origin, names] of [
    [undefined, letters],
    ['devtools://devtools', compiled],
  ]) {
    const client = await connect(t, url, { origin });
    const [{ callFrameId, scopeChain }] = (await client.begin()).callFrames;
    assert.deepEqual(await client.evaluate(`[${names}]`), letters);
    const { objectId } = scopeChain[0].object;
    const { result } = await client.send('Runtime.getProperties', {
      objectId,
      ownProperties: true,
    });
    const shown = Object.fromEntries(result.map(({ name, value }) => [name, value.value]));
    assert.deepEqual(
      names.filter((name, i) => letters.includes(name) && shown[name] !== letters[i]),
      [],
    );

    const variable = { callFrameId, scopeNumber: 0, variableName: names[0] };
    await client.send('Debugger.setVariableValue', { ...variable, newValue: { value: 1 } });
    assert.equal(await client.evaluate(names[0]), 1);
    await client.evaluate(`${names[0]} = 'a'`);
  }
});
