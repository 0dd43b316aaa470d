// Imported and renamed names work as they were written. tests/matrix has more compilers.
import { test } from 'node:test';
import { buildSync } from 'esbuild';
import ts from 'typescript';
import { NAMED_IMPORT, NAMED_SCRIPT, NAMED_SOURCES, checkNames } from './support/names.mjs';
import { recordProject } from './support/record.mjs';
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
