// The evaluator is compared with javac and a JVM, on random expressions.
// REPRISE_SEED is the first program's seed, and REPRISE_PROGRAMS is the number of programs.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { connectEditor } from './support/editor.mjs';
import { RARE_EXPRESSIONS, randomExpressions } from './support/java-expressions.mjs';
import { JAVAC, sourceOf } from './support/java.mjs';
import { recordProject } from './support/record.mjs';
import { serve } from './support/server.mjs';
import { IS_THOROUGH } from './support/thorough.mjs';

const FIRST_SEED = Number(process.env.REPRISE_SEED ?? 0);
const PROGRAMS = Number(process.env.REPRISE_PROGRAMS ?? 1);
const EXPRESSIONS = IS_THOROUGH ? 300 : 100;

/** The evaluator's words for what Java would throw by itself. */
const THROWN = {
  ArithmeticException: /divides by zero/,
  ArrayIndexOutOfBoundsException: /^index -?\d+ is out of bounds/,
  ClassCastException: /cannot be cast/,
  NullPointerException: /^null (has no|cannot be unboxed)/,
};

const printing = (expression) =>
  `try { System.out.println(show(${expression})); }
   catch (RuntimeException e) { System.out.println(e.getClass().getSimpleName()); }`;

function thrownBy({ message }) {
  const own = Object.keys(THROWN).find((name) => THROWN[name].test(message));
  return /threw [\w.]+\.(\w+)/.exec(message)?.[1] ?? own ?? message;
}

for (let seed = FIRST_SEED; seed < FIRST_SEED + PROGRAMS; seed++) {
  test(`expressions of seed ${seed} have Java's types and values`, async (t) => {
    const expressions = [...RARE_EXPRESSIONS, ...randomExpressions(seed, EXPRESSIONS)];
    let values;
    const fill = (cwd) => {
      const source = readFileSync(sourceOf('Expressions'), 'utf8');
      const statements = expressions.map(printing).join('\n');
      writeFileSync(
        join(cwd, 'Expressions.java'),
        source.replace('// EXPRESSIONS', () => statements),
      );
      const [javac, ...options] = [...JAVAC, '-encoding', 'UTF-8', '-nowarn', 'Expressions.java'];
      execFileSync(javac, options, { cwd, stdio: 'pipe' });
      values = execFileSync('java', ['Expressions', 'print'], { cwd, encoding: 'utf8' }).split(
        '\n',
      );
    };
    const { file } = await recordProject(t, fill, ['java', 'Expressions']);
    const editor = await connectEditor(await serve(t, file));
    await editor.begin();

    const evaluate = (expression) => editor.value(`show(${expression})`).then(JSON.parse, thrownBy);
    const got = await Promise.all(expressions.map(evaluate));
    const wrong = expressions.flatMap((expression, i) =>
      got[i] === values[i] ? [] : `${expression} gives ${got[i]}, not ${values[i]}`,
    );
    assert.deepEqual(wrong, []);
  });
}
