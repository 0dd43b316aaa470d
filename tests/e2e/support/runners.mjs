// Projects for each test runner, whose tests are in main.js.
import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './command.mjs';

export const RUNNER_ARGV = {
  'node:test': ['node', '--test', 'main.js'],
  mocha: ['node', 'node_modules/mocha/bin/mocha.js', 'main.js'],
  jest: ['node', 'node_modules/jest/bin/jest.js', '--no-cache'],
  vitest: ['node', 'node_modules/vitest/vitest.mjs', 'run'],
};

/** Without it, a runner would report to the one that runs these tests. */
export const OWN_RUNNER = { NODE_TEST_CONTEXT: undefined };

/** Gives a `fill` for recordProject. */
export const runnerProject = (source) => (folder) => {
  const write = (name, text) => writeFileSync(join(folder, name), text);
  write('main.js', source);
  write('package.json', '{"jest": {"testRegex": "main.js", "transform": {}}}');
  write(
    'vitest.config.mjs',
    `export default { cacheDir: 'cache', test: { globals: true, include: ['main.js'] } };`,
  );
  symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
};
