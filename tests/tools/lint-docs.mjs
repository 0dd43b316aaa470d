// Checks that each source file or folder that the manual names in backquotes exists.
//
//     node tests/tools/lint-docs.mjs [ROOT]
//
// A name is checked if it starts with one of the top folders, or is that of a C or assembly file.
// The latter may be only the end of a path. A name with NAME in it is a file for the reader to make.
import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';

const FOLDERS = ['base', 'store', 'recorder', 'replayer', 'server', 'cli', 'tests', 'packaging'];

/** Turns `a/{b,c}.h` into `a/b.h` and `a/c.h`. @param {string} name @returns {string[]} */
function expandBraces(name) {
  const match = /\{([^{}]*)\}/.exec(name);
  if (!match) return [name];
  return match[1].split(',').flatMap((choice) => expandBraces(name.replace(match[0], choice)));
}

/** @param {string} name */
const startsAtRoot = (name) => FOLDERS.some((folder) => name.startsWith(`${folder}/`));

/** @param {string} name */
const isChecked = (name) =>
  !name.includes('NAME') && (startsAtRoot(name) || /\w\.[chS]$/.test(name));

/** A `*` stands for any part of one file's name. @param {string} name */
function patternOf(name) {
  const body = name.replace(/\/$/, '').replaceAll('.', '\\.').replaceAll('*', '[^/]*');
  return new RegExp(`${startsAtRoot(name) ? '^' : '/'}${body}$`);
}

const root = process.argv[2] ?? join(import.meta.dirname, '../..');

/** @param {string} path @returns {string[]} the path, and all that is below it */
function listTree(path) {
  const below = readdirSync(join(root, path), { withFileTypes: true })
    .filter(({ name }) => name !== 'node_modules')
    .flatMap((entry) =>
      entry.isDirectory() ? listTree(`${path}/${entry.name}`) : `${path}/${entry.name}`,
    );
  return [path, ...below];
}

const paths = FOLDERS.filter((folder) => existsSync(join(root, folder))).flatMap(listTree);
const pages = ['README.md', ...listTree('docs').filter((path) => path.endsWith('.md'))];

for (const page of pages) {
  for (const [index, line] of readFileSync(join(root, page), 'utf8').split('\n').entries()) {
    const names = [...line.matchAll(/`([\w./*{},-]+)`/g)].flatMap(([, name]) => expandBraces(name));
    for (const name of names.filter(isChecked)) {
      const pattern = patternOf(name);
      if (paths.some((path) => pattern.test(path))) continue;
      console.error(`${page}:${index + 1}: there is no ${name}`);
      process.exitCode = 1;
    }
  }
}
