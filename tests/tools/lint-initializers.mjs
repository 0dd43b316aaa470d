// Checks that the initialiser of a struct names its fields, so that the fields can be reordered.
// It lets pass `{0}`, pairs such as a line and a column, the rows of tables, and macros' bodies.
//
//     node tests/tools/lint-initializers.mjs FILE...
import { readFileSync } from 'node:fs';

const NOT_CODE = /\/\/.*|\/\*[^]*?\*\/|^#(?:\\\n|.)*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'/gm;
const INITIALIZER = /(?:\((?:const )?struct \w+\)|\bstruct \w+ \w+ =\s*)\{/g;

/**
 * Blanks out comments, directives and literals, and keeps the lines where they are.
 * @param {string} source
 */
const codeOf = (source) =>
  source.replace(NOT_CODE, (text) => (/^["']/.test(text) ? '""' : text.replace(/.+/g, '')));

/**
 * @param {string} code
 * @param {number} start the index after an opening brace
 * @returns {string[]} the values in those braces
 */
function valuesAt(code, start) {
  const values = [''];
  for (let index = start, depth = 0; index < code.length; index++) {
    const character = code[index];
    if ('([{'.includes(character)) depth++;
    if (')]}'.includes(character) && depth-- === 0) break;
    if (character === ',' && depth === 0) values.push('');
    else values[values.length - 1] += character;
  }
  return values.map((value) => value.trim()).filter(Boolean);
}

/** @param {string[]} values */
function isAllowed(values) {
  const unnamed = values.filter((value) => !value.startsWith('.'));
  const isPair = values.length === 2 && unnamed.length === 2;
  return unnamed.length === 0 || isPair || values.join() === '0';
}

for (const path of process.argv.slice(2)) {
  const code = codeOf(readFileSync(path, 'utf8'));
  for (const { 0: opening, index } of code.matchAll(INITIALIZER)) {
    if (isAllowed(valuesAt(code, index + opening.length))) continue;
    const line = code.slice(0, index).split('\n').length;
    console.error(`${path}:${line}: an initialiser must name its fields`);
    process.exitCode = 1;
  }
}
