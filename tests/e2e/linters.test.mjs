// Our own linters name each line that breaks a rule, and no other.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { ROOT, run } from './support/command.mjs';
import { scratch } from './support/scratch.mjs';
import { writeFiles } from './support/shop.mjs';

const HEADERS = [
  'base/log.h',
  'replayer/jvm/runtime.h',
  'recorder/node/symbols.h',
  'server/cdp/session.h',
  'server/debugger/debugger.h',
];

function lint(t, files) {
  const root = scratch(t);
  writeFiles(root, { ...Object.fromEntries(HEADERS.map((path) => [path, ''])), ...files });
  return run(['node', join(ROOT, 'tests/tools/lint-layers.mjs'), root]);
}

test('code that keeps to its layers passes', async (t) => {
  const { status, stderr } = await lint(t, {
    'store/a.c': '#include "base/log.h"\n#include <stdio.h>\n// Not runs_java(process).',
    'replayer/runtimes.c': '#include "replayer/jvm/runtime.h"\nruns_java(process);',
    'replayer/node/agent/a.c': '#include "recorder/node/symbols.h"\nreturn &node_runtime;',
    'replayer/a.c': 'is_in_node_modules(path) || is_javascript(path) || add_node(tree);',
    'server/cdp/a.c': '#include "server/cdp/session.h"\n#include "server/debugger/debugger.h"',
    'server/server.c': '#include "server/cdp/session.h"',
  });
  assert.deepEqual([status, stderr], [0, '']);
});

for (const [path, line, complaint] of [
  ['store/a.h', '#include "server/debugger/debugger.h"', /in a layer above/],
  ['replayer/a.c', '#include "replayer/jvm/runtime.h"', /belongs to a runtime/],
  ['replayer/a.c', '#include "jvm/runtime.h"', /belongs to a runtime/],
  ['server/runtimes.c', '#include <recorder/node/symbols.h>', /belongs to a runtime/],
  ['server/dap/a.c', '#include "../cdp/session.h"', /the frontend cdp/],
  ['server/debugger/a.c', '#include "server/cdp/session.h"', /the frontend cdp/],
  ['cli/a.c', 'if (runs_java(process))', /which runtime it has: runs_java/],
  ['cli/a.c', 'if (runtime == &node_runtime)', /which runtime it has: node_runtime/],
  ['cli/a.c', 'if (!strcmp(runtime->title, "Node"))', /which runtime it has: strcmp/],
]) {
  test(`${path} may not have ${line}`, async (t) => {
    const { status, stderr } = await lint(t, { [path]: `#pragma once\n${line}\n` });
    assert.equal(status, 1);
    assert.ok(stderr.startsWith(`${path}:2: `), stderr);
    assert.match(stderr, complaint);
  });
}

test('an initialiser names its fields, unless it is zero, a pair, a table or a macro', async (t) => {
  const good = [
    'struct a a = {0}, *b = &(struct a){.x = f(1, 2), .text = "a, b"};',
    'return (struct location){line, f(column, 1)}; // (struct a){1}',
    'static const struct row rows[] = {{1, 2, 3}};',
    '#define A \\\n (struct a){1, 2, 3}',
  ];
  const bad = ['struct a a = {1, 2, 3};', 'f((struct a){kind});', '(struct a){kind, .x = 1};'];
  const cwd = scratch(t);
  writeFiles(cwd, { 'a.c': [...good, ...bad].join('\n') });
  const argv = ['node', join(ROOT, 'tests/tools/lint-initializers.mjs'), 'a.c'];
  const { status, stderr } = await run(argv, { cwd });
  assert.deepEqual([status, stderr.match(/^a\.c:\d+/gm)], [1, ['a.c:6', 'a.c:7', 'a.c:8']]);
});

test('the manual names only source files and folders that exist', async (t) => {
  const good = [
    '`base/log.h`, `server/cdp/`, `session.h`, `cdp/session.h` and `server/*/debugger.h`',
    '`server/{cdp,debugger}/`, `server/queries/NAME.c`, `cart.js` and `/usr/lib/jvm`',
  ];
  const bad = ['base/clock.h', 'server/web/', 'ession.h', 'debugger/session.h', 'server/{cdp,dap}'];
  const root = scratch(t);
  writeFiles(root, {
    ...Object.fromEntries(HEADERS.map((path) => [path, ''])),
    'README.md': good.join('\n'),
    'docs/a.md': bad.map((name) => `See \`${name}\`.`).join('\n'),
  });
  const { status, stderr } = await run(['node', join(ROOT, 'tests/tools/lint-docs.mjs'), root]);
  const lines = bad.map((_, index) => `docs/a.md:${index + 1}`);
  assert.deepEqual([status, stderr.match(/^\S+:\d+/gm)], [1, lines]);
});
