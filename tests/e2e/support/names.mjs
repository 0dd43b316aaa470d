// A project with each kind of import and of renamed variable, and the checks that all of them work
// as they were written, whatever has compiled it.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { connectEditor } from './editor.mjs';
import { eventually } from './eventually.mjs';
import { askForLines, frameAt, lineIn } from './questions.mjs';
import { serve } from './server.mjs';

export const NAMED_SOURCES = {
  rates: `export const RATES = { US: 7 };
export const SPARE = ['spare'];
export let count = 0;
const limit = [5];

export function bump() {
  count += 1; // count
  RATES.US += limit.length; // raise
}

export default function describe(words) {
  return words.join(' ');
}
`,
  till: `import path from 'node:path';
import label, { RATES, SPARE, bump, count as bumps } from './rates';
import * as all from './rates';

export let total = 0;
const limit = [100];

export const half = (cents) => cents / 2;

export class Till {
  constructor() {
    this.sum = 0;
  }

  addAll(prices) {
    prices.forEach((price) => {
      this.sum += price; // arrow
    });
  }
}

export function charge(cents) {
  bump();
  const taxed = { cents: cents * RATES.US };
  total += taxed.cents; // charge
  return [taxed, bumps, limit];
}

export function shadow(RATES) {
  const seen = [RATES, all.count];
  for (const limit of [[1], [2]]) {
    seen.push(limit, limit); // shadow
  }
  return label([path.sep, half(seen.length), limit]); // after
}
`,
};

/** What a test or a main script does with it. It ends in a failure. */
export const NAMED_SCRIPT = `new Till().addAll([3, 4]);
[10, 20, 30].forEach(charge);
shadow({ US: 'mine' });
throw new Error('done');`;
export const NAMED_IMPORT = `import { Till, charge, shadow } from './till';`;

/** The variables of every scope but the global one, innermost first. */
async function variablesOf(editor) {
  const { scopes } = await editor.ask('scopes', { frameId: editor.frames[0].id });
  const opened = [];
  for (const scope of scopes.filter(({ name }) => !/^(Global|Script)/.test(name))) {
    opened.push(...Object.values(await editor.open(scope)));
  }
  return opened;
}

/** A bundle has no variable for a namespace, or for an import that is never used. */
export async function checkNames(t, { file, folder }, { extension, bundles = false }) {
  const editor = await connectEditor(await serve(t, file));
  await editor.begin();
  const source = { path: join(folder, `till.${extension}`) };
  const at = (mark, more) => ({ line: lineIn(NAMED_SOURCES.till, mark), ...more });
  const backTo = async (mark, more, ...others) => {
    await editor.breakAt(source, at(mark, more), ...others);
    assert.equal((await editor.move('reverseContinue')).frame.line, at(mark).line);
  };
  const json = async (expression) =>
    JSON.parse(await editor.value(`JSON.stringify(${expression})`, 'clipboard'));

  await backTo('after');
  assert.deepEqual(await json('[limit, RATES.US, path.sep]'), [[100], 'mine', '/']);
  if (!bundles) assert.equal(await json('half(8)'), 4);
  await backTo('shadow');
  assert.deepEqual(await json('{ limit, RATES }'), { limit: [2], RATES: { US: 'mine' } });

  const logpoint = at('arrow', { logMessage: 'rate {RATES.US} {price}', condition: 'bumps == 0' });
  await backTo('charge', { condition: 'RATES.US === 9 && bumps === 2' }, logpoint);
  assert.deepEqual(await json(`{ cents, taxed, total, bumps, limit, said: label(['a', 'b']) }`), {
    cents: 20,
    taxed: { cents: 180 },
    total: 80,
    bumps: 2,
    limit: [100],
    said: 'a b',
  });
  assert.deepEqual(await json('[1].map((e) => [2].map((t) => e + t + cents + RATES.US))'), [[32]]);
  await eventually(() => assert.match(editor.console, /rate 7 3\nrate 7 4/));
  if (bundles) await assert.rejects(editor.value('SPARE'), /SPARE is not available here/);
  else assert.deepEqual(await json('[SPARE, all.count]'), [['spare'], 2]);

  const variables = await variablesOf(editor);
  const names = variables.map(({ name }) => name);
  const written = `${NAMED_SOURCES.till} this exports require module`.match(/\w+/g);
  assert.deepEqual(
    names.filter((name) => !written.includes(name)),
    [],
  );
  const shown = (wanted) => variables.find(({ name }) => name === wanted)?.value;
  assert.deepEqual(['cents', 'total', 'bumps'].map(shown), ['20', '80', '2']);
  assert.match(shown('RATES'), /US: 9/);
  if (!bundles) assert.ok(shown('half'));
  const { targets } = await editor.ask('completions', {
    frameId: editor.frames[0].id,
    text: 'RAT',
    column: 4,
  });
  assert.deepEqual(
    targets.map(({ label }) => label),
    ['RATES'],
  );

  const point = JSON.parse(await editor.value('$point()', 'repl'));
  for (const [expression, mark] of [
    ['RATES.US', 'raise'],
    ['bumps', 'count'],
  ]) {
    const type = (text) => editor.move('evaluate', { expression: text, context: 'repl' });
    const { frame } = await type(`$lastChange('${expression}')`);
    assert.deepEqual(
      [frame.source.name, frame.line],
      [`rates.${extension}`, lineIn(NAMED_SOURCES.rates, mark)],
    );
    assert.deepEqual(await json('[limit, RATES.US]'), [[5], 8]);
    await type(`$goto('${point}')`);
  }

  await backTo('arrow');
  assert.deepEqual(await json('[this.sum, price]'), [3, 4]);
  assert.doesNotMatch(editor.heard, /reprise:/);

  const where = `till.${extension}:${at('charge').line}`;
  const hits = await askForLines(
    'log',
    file,
    '--at',
    where,
    '--if',
    'bumps > 1',
    '{ RATES, total }',
  );
  assert.deepEqual(
    hits.map(({ value }) => value),
    [
      { RATES: { US: 9 }, total: 80 },
      { RATES: { US: 10 }, total: 260 },
    ],
  );

  const { locals } = await frameAt(file, hits[0].point);
  assert.deepEqual(
    [locals.cents, locals.RATES, locals.total, locals.bumps],
    ['20', '{US: 9}', '80', '2'],
  );
}
