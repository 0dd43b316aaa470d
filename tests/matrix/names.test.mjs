// Names as they were written, under each runner that compiles its tests, and each common compiler.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { BUILD, run } from '../e2e/support/command.mjs';
import { NAMED_IMPORT, NAMED_SCRIPT, NAMED_SOURCES, checkNames } from '../e2e/support/names.mjs';
import { recordProject } from '../e2e/support/record.mjs';
import { OWN_RUNNER } from '../e2e/support/runners.mjs';
import { writeFiles } from '../e2e/support/shop.mjs';

const vitest = (version, extension) => ({
  packages: [`vitest@${version}`],
  extension,
  argv: ['node_modules/vitest/vitest.mjs', 'run', '--globals', '--no-cache'],
  files: { 'package.json': '{ "type": "module" }' },
});

const jest = (packages, extension, transform, flags = []) => ({
  packages,
  extension,
  argv: ['node_modules/jest/bin/jest.js', '--runInBand', '--no-cache', '--no-watchman', ...flags],
  files: {
    'package.json': JSON.stringify({ jest: { transform: { '\\.[jt]s$': transform } } }),
    'tsconfig.json': JSON.stringify({
      compilerOptions: { target: 'es2022', esModuleInterop: true, isolatedModules: true },
    }),
  },
});

const babel = (version, targets, flags) =>
  jest(
    [`jest@${version}`, '@babel/preset-env@7'],
    'js',
    ['babel-jest', { presets: [['@babel/preset-env', { targets }]] }],
    flags,
  );

const TOOLS = {
  'vitest 1': vitest('1', 'js'),
  'vitest 2': vitest('2', 'ts'),
  'vitest 3': vitest('3', 'js'),
  'vitest 4': vitest('4', 'ts'),
  'vitest latest': vitest('latest', 'ts'),
  'babel-jest 29': babel('29', { node: 'current' }),
  'babel-jest 29, with coverage': babel('29', { node: 'current' }, ['--coverage']),
  'babel-jest latest, to ES5': babel('latest', 'ie 11'),
  'ts-jest': jest(['jest@30', 'ts-jest', 'typescript@5'], 'ts', 'ts-jest'),
  swc: jest(['jest@30', '@swc/core', '@swc/jest'], 'ts', '@swc/jest'),
  tsx: { packages: ['tsx'], extension: 'ts', argv: ['--import=tsx', 'main.ts'] },
  'rollup and terser': {
    packages: ['rollup', '@rollup/plugin-terser'],
    extension: 'js',
    build:
      'node_modules/.bin/rollup main.js --no-treeshake -m -f cjs -p terser={compress:false} -o out.cjs',
    argv: ['out.cjs'],
    bundles: true,
  },
};

async function install(packages) {
  const folder = join(BUILD, 'compilers', packages.join('+').replaceAll('/', '-'));
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'package.json'), '{}');
  const argv = ['npm', 'install', '--no-audit', '--no-fund', ...packages];
  const { status, stderr } = await run(argv, { cwd: folder });
  assert.equal(status, 0, stderr);
  return join(folder, 'node_modules');
}

for (const [name, tool] of Object.entries(TOOLS)) {
  test(name, async (t) => {
    const modules = await install(tool.packages);
    const sources = {
      ...NAMED_SOURCES,
      main: `${NAMED_IMPORT}\n${NAMED_SCRIPT}`,
      'till.test': `${NAMED_IMPORT}\ntest('charges', () => {\n${NAMED_SCRIPT}\n});`,
    };
    const fill = (folder) => {
      writeFiles(folder, { 'package.json': '{}', ...tool.files });
      for (const [path, text] of Object.entries(sources)) {
        writeFiles(folder, { [`${path}.${tool.extension}`]: text });
      }
      symlinkSync(modules, join(folder, 'node_modules'));
      if (tool.build) execFileSync('node', tool.build.split(' '), { cwd: folder, stdio: 'pipe' });
    };
    const recording = await recordProject(t, fill, ['node', ...tool.argv], { env: OWN_RUNNER });
    await checkNames(t, recording, tool);
  });
}
