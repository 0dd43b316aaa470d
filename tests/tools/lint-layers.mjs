// Checks that the C code keeps to its layers, and that shared code knows no runtime.
//
//     node tests/tools/lint-layers.mjs [ROOT]
import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { join, posix } from 'node:path';

/** A layer may include only itself and those before it. */
const LAYERS = ['base', 'store', 'recorder', 'replayer', 'server', 'cli'];
const RUNTIME_FOLDERS = ['node', 'jvm'];
const REGISTRIES = ['recorder/runtimes.c', 'replayer/runtimes.c'];
const FRONTENDS = ['cdp', 'dap', 'jdwp', 'mcp', 'page'];

/** The ways to ask which runtime a process has: by a predicate, by its table, or by its name. */
const RUNTIME_QUESTIONS = [
  /\b\w*(?:runs|is|in)_(?:java|jvm|node)(?!_modules)(?:_\w+)?\b/,
  /\b(?:java|jvm|node)_(?:runtime|in_question)\w*/,
  /\b(?:str\w*cmp|starts_with)\([^;]*"(?:java|jvm|node) ?"/i,
];

/** @param {string} path */
const belongsToRuntime = (path) =>
  path
    .split('/')
    .slice(0, -1)
    .some((folder) => RUNTIME_FOLDERS.includes(folder));

/** @param {string} path */
const mayKnowRuntime = (path) => belongsToRuntime(path) || REGISTRIES.includes(path);

/** @param {string} path */
const layerOf = (path) => path.split('/')[0];

/** @param {string} path */
const serverPartOf = (path) => /^server\/(\w+)\//.exec(path)?.[1] ?? '';

/**
 * @param {string} path
 * @param {string} included
 * @returns {string | undefined} why the one must not include the other
 */
function faultOfInclude(path, included) {
  if (LAYERS.indexOf(layerOf(included)) > LAYERS.indexOf(layerOf(path))) {
    return `${layerOf(path)}/ must not include ${included}, which is in a layer above it`;
  }
  if (belongsToRuntime(included) && !mayKnowRuntime(path)) {
    return `shared code must not include ${included}, which belongs to a runtime`;
  }
  const [own, other] = [path, included].map(serverPartOf);
  if (own !== other && FRONTENDS.includes(other) && [...FRONTENDS, 'debugger'].includes(own)) {
    return `server/${own}/ must not include ${included}, which belongs to the frontend ${other}`;
  }
}

/**
 * @param {string} root
 * @param {string} path
 * @param {string} line
 * @returns {string | undefined}
 */
function faultOfLine(root, path, line) {
  const name = /^\s*#\s*include\s*["<](.+?)[">]/.exec(line)?.[1];
  if (name) {
    // The compiler looks beside the file first, and then in the root.
    const beside = posix.join(posix.dirname(path), name);
    const included = [beside, posix.normalize(name)].find((each) => existsSync(join(root, each)));
    return included && faultOfInclude(path, included);
  }
  if (mayKnowRuntime(path)) return;
  const code = line.replace(/(^|\s)\/\/.*/, '');
  const question = RUNTIME_QUESTIONS.map((pattern) => pattern.exec(code)).find(Boolean);
  if (question) return `shared code must not ask which runtime it has: ${question[0]}`;
}

const root = process.argv[2] ?? join(import.meta.dirname, '../..');
const sources = LAYERS.filter((layer) => existsSync(join(root, layer)))
  .flatMap((layer) =>
    readdirSync(join(root, layer), { recursive: true }).map((name) => `${layer}/${name}`),
  )
  .filter((path) => /\.[chS]$/.test(path) && !path.includes('/node_modules/'));

for (const path of sources.sort()) {
  for (const [index, line] of readFileSync(join(root, path), 'utf8').split('\n').entries()) {
    const fault = faultOfLine(root, path, line);
    if (!fault) continue;
    console.error(`${path}:${index + 1}: ${fault}`);
    process.exitCode = 1;
  }
}
