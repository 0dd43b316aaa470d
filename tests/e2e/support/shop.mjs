// A TypeScript project with a failing test, under each of the usual ways to run one.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ROOT } from './command.mjs';
import { recordProject } from './record.mjs';
import { shared } from './shared.mjs';

export const CART = `interface Item {
  name: string;
  cents: number;
}

/** Prices are in cents, not in €. */
export class Cart {
  items: Item[] = [];
  total: number = 0;

  add(item: Item): void {
    const before: number = this.total; // enter
    this.items.push(item); // push
    this.total = before + item.cents; // sum
    console.log('added', item.name, this); // say
  }

  discount(percent: number): void {
    const share: number = percent / 10; // share
    this.total -= this.total * share; // cut
  }
}
`;

const testOf = (imports) => `${imports}

test('takes a tenth off', (): void => {
  const cart: Cart = new Cart(); // make
  cart.add({ name: 'tea', cents: 300 }); // tea
  cart.add({ name: 'jam', cents: 450 }); // jam
  cart.add({ name: 'rye', cents: 250 }); // rye
  cart.discount(10); // discount
  assert.equal(cart.total, 900); // check
});
`;

const bin = (path) => ['node', join(ROOT, 'node_modules', path)];
const NODE_TEST = `import { test } from 'node:test';`;
const MOCHA = 'const test = it;';
const compilerOptions = { target: 'es2022', module: 'commonjs', esModuleInterop: true };
const tsconfig = (more) =>
  JSON.stringify({
    compilerOptions: { ...compilerOptions, types: ['node', 'mocha'], skipLibCheck: true, ...more },
  });

export const TOOLS = {
  tsx: { argv: [...bin('tsx/dist/cli.mjs'), '--test', 'test/cart.test.ts'], runner: NODE_TEST },
  'ts-node': {
    argv: [...bin('mocha/bin/mocha.js'), '-r', 'ts-node/register/transpile-only', 'test/*.ts'],
    runner: MOCHA,
  },
  jest: {
    argv: [...bin('jest/bin/jest.js'), '--runInBand', '--no-cache', '--no-watchman'],
    files: {
      'package.json': JSON.stringify({ jest: { preset: 'ts-jest', cacheDirectory: 'cache' } }),
      'tsconfig.json': tsconfig({ isolatedModules: true }),
    },
  },
  vitest: {
    argv: [...bin('vitest/vitest.mjs'), 'run', '--no-cache', '--configLoader=native'],
    runner: `import { test } from 'vitest';`,
  },
  // Its maps are files that Node never reads, and that do not hold their sources.
  tsc: {
    argv: [...bin('mocha/bin/mocha.js'), 'dist/test/cart.test.js'],
    runner: MOCHA,
    files: { 'tsconfig.json': tsconfig({ sourceMap: true, outDir: 'dist', noCheck: true }) },
    prepare: (cwd) => execFileSync('node', bin('typescript/bin/tsc').slice(1), { cwd }),
  },
  'type stripping': {
    argv: ['node', '--test', 'test/cart.test.ts'],
    runner: NODE_TEST,
    extension: '.ts',
    files: { 'package.json': '{ "type": "module" }' },
    skip: !process.features.typescript,
  },
};

/** The two sources, by their paths in the project. */
export function sourcesFor({ runner = '', extension = '' }) {
  const imports = [`import assert from 'node:assert/strict';`, runner];
  imports.push(`import { Cart } from '../src/cart${extension}';`);
  return { 'src/cart.ts': CART, 'test/cart.test.ts': testOf(imports.join('\n')) };
}

export function writeFiles(folder, files) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
}

/** The line, counted from 1, whose comment is `name`. */
export function lineOf(name) {
  const find = (text) => text.split('\n').findIndex((line) => line.endsWith(`// ${name}`)) + 1;
  return find(CART) || find(testOf('\n\n'));
}

async function record(tool, parent) {
  const sources = sourcesFor(tool);
  const fill = (folder) => {
    writeFiles(folder, { 'package.json': '{}', 'tsconfig.json': tsconfig(), ...tool.files });
    writeFiles(folder, sources);
    symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
    tool.prepare?.(folder);
  };
  const env = { NODE_TEST_CONTEXT: undefined, TSX_DISABLE_CACHE: '1' };
  const recording = await recordProject(null, fill, tool.argv, { env, parent });
  assert.match(recording.stderr, /^reprise: failed: .*takes a tenth off/m);
  return { ...recording, sources };
}

/** Resolves like `recordProject`, with `sources` too. All tests share the file, and only read it. */
export function recordShop(name = 'tsx') {
  return shared(`shop-${name}`, (parent) => record(TOOLS[name], parent));
}
