// A small project under jest with two workers, and under vitest. add() in cart.js logs a line and
// uses an imported name. Two test files call it, and each has a failing test called "adds tax".
import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './command.mjs';
import { recordProject } from './record.mjs';
import { OWN_RUNNER } from './runners.mjs';
import { shared } from './shared.mjs';
import { writeFiles } from './shop.mjs';

const SOURCES = {
  'src/rates.ts': `type Rates = Record<string, number>;

export const RATES: Rates = { US: 7, DE: 19 };
`,
  'src/cart.js': `import { RATES } from './rates';

export function add(cart, item) {
  cart.items.push(item); // push
  cart.total += item.cents; // sum
  console.log('added', item.name, item); // log
  return cart.total;
}

export function withTax(cart) {
  const tax = (cart.total * RATES.US) / 10; // tax
  return cart.total + tax; // gross
}
`,
  'test/cart.test.ts': `import { add, withTax as gross } from '../src/cart';

type Cart = { items: object[]; total: number };

test('adds an item', () => {
  const cart: Cart = { items: [], total: 0 }; // first
  add(cart, { name: 'tea', cents: 300 });
  expect(cart.total).toBe(300);
});

test('adds tax', () => {
  const basket: Cart = { items: [], total: 0 }; // basket
  add(basket, { name: 'jam', cents: 400 }); // jam
  expect(gross(basket)).toBe(428); // cart fails
});

test.skip('gives a discount', () => {});
`,
  'test/gift.test.ts': `import { add, withTax } from '../src/cart';

test('adds tax', () => {
  const box = { items: [] as object[], total: 0 };
  add(box, { name: 'mug', cents: 900 });
  expect(withTax(box)).toBe(963); // gift fails
});

describe('Große Étrennes', () => {
  test('are wrapped', () => {
    const box = { items: [] as object[], total: 0 }; // wrapped
    expect(add(box, { name: 'bow', cents: 50 })).toBe(50);
  });
});
`,
};

const bin = (path) => ['node', join(ROOT, 'node_modules', path)];
const compilerOptions = { target: 'es2022', allowJs: true, isolatedModules: true };

const RUNNERS = {
  jest: {
    argv: [...bin('jest/bin/jest.js'), '--maxWorkers=2', '--no-cache', '--no-watchman'],
    files: {
      'package.json': JSON.stringify({
        jest: { preset: 'ts-jest/presets/js-with-ts', cacheDirectory: 'cache' },
      }),
      'tsconfig.json': JSON.stringify({
        compilerOptions: { ...compilerOptions, module: 'commonjs', esModuleInterop: true },
      }),
    },
  },
  vitest: {
    argv: [...bin('vitest/vitest.mjs'), 'run', '--globals', '--no-cache', '--maxWorkers=2'],
    files: { 'package.json': '{ "type": "module" }' },
  },
};

/** The line whose comment is `name`, as `{ path, line, text }`. The text is like "cart.js:6". */
export function checkoutLine(name) {
  for (const [path, source] of Object.entries(SOURCES)) {
    const line = source.split('\n').findIndex((text) => text.endsWith(`// ${name}`)) + 1;
    if (line) return { path, line, text: `${path.split('/').at(-1)}:${line}` };
  }
  assert.fail(`no line is called ${name}`);
}

/** Resolves like `recordProject`. All tests share the file, and only read it. */
export function recordCheckout(runner) {
  const { argv, files } = RUNNERS[runner];
  const fill = (folder) => {
    writeFiles(folder, { ...files, ...SOURCES });
    symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
  };
  return shared(`checkout-${runner}`, async (parent) => {
    const recording = await recordProject(null, fill, argv, { env: OWN_RUNNER, parent });
    assert.match(recording.stderr, /^reprise: failed: .*adds tax/m);
    return recording;
  });
}
