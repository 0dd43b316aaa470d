import assert from 'node:assert/strict';
import { dirname, join } from 'node:path';
import { run } from './command.mjs';
import { scratch } from './scratch.mjs';

/** Resolves to the path of what was built. `language` is c or c++. */
export async function compile(t, source, flags, language = 'c') {
  const output = join(scratch(t), 'built');
  const compiler = language === 'c' ? 'cc' : 'c++';
  const argv = [compiler, `-x${language}`, '-', '-o', output, ...flags];
  const { status, stderr } = await run(argv, { input: source });
  assert.equal(status, 0, stderr);
  return output;
}

export function compileAddon(t, source, language) {
  const headers = `-I${join(dirname(process.execPath), '../include/node')}`;
  const flags = ['-shared', '-fPIC', headers, '-Wl,--no-as-needed,-lrt'];
  return compile(t, `#include <node_api.h>\n${source}`, flags, language);
}
