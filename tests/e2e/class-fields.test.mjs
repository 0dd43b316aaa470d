// A class field replaces a property of its name. Node 20 and 22 forget that once the field is cached.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { reprise, run, tool } from './support/command.mjs';
import { askForLines, lineIn } from './support/questions.mjs';
import { recordSource } from './support/record.mjs';
import { scratch } from './support/scratch.mjs';

const HOT = `class Named extends Error { message = 'new'; }
class Keyed extends Error { ['message'] = 'new'; }
class Stacked extends Error { stack = 'new'; }
class Base {
  constructor(index) { this['own' + (index % 9)] = 0; this.message = 'old'; }
  set message(text) {}
}
class Shadowing extends Base { message = 'new'; }
const cases = [[Named, 'message'], [Keyed, 'message'], [Stacked, 'stack'], [Shadowing, 'message']];
Error.stackTraceLimit = 0;
for (const [Class, key] of cases) {
  let replaced = 0;
  for (let i = 0; i < 20000; i++) replaced += new Class(i).propertyIsEnumerable(key);
  console.log(Class.name, replaced);
}
`;

const WARMING = `class Failure extends Error { message; stack; }
const keys = [];
for (let i = 0; i < 15; i++) keys.push(Object.keys(new Failure('old')).length);
if (process.argv[1] === 'print')
  console.log(keys.join(''));
keys.length = 0; // end
`;

test('a field replaces a property however hot its class is, and so replays', async (t) => {
  const { file, stdout } = await recordSource(t, HOT);
  assert.equal(stdout, 'Named 20000\nKeyed 20000\nStacked 20000\nShadowing 20000\n');
  const { status, stderr } = await reprise(['verify', file]);
  assert.equal(status, 0, stderr);
});

test('under rules 3 a field is cached at the same call as in a plain run', async (t) => {
  const { file } = await recordSource(t, WARMING);
  const older = join(scratch(t), 'older.reprise');
  assert.equal((await run([tool('alter-tape'), file, older, '3'])).status, 0);
  const place = `main.js:${lineIn(WARMING, 'end')}`;
  const [hit] = await askForLines('log', older, '--at', place, "keys.join('')");
  const plain = await run(['node', '-e', WARMING, 'print']);
  assert.equal(hit.value, plain.stdout.trim());
});
