// Runs clang-tidy on C files, and remembers those that passed. A file is checked again only if it,
// a header that it includes, its flags, the checks or clang-tidy itself have changed.
//
//     node tests/tools/tidy.mjs FILE...
import { execFile, execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join, resolve } from 'node:path';

/** @typedef {{ directory: string, file: string, command: string, output: string }} Compilation */

const BUILD = resolve('build');
const STATE = join(BUILD, 'tidy');

// The analyzer explores this many states of each function, which takes most of the time.
const BUDGET = 'max-nodes=20000';
const OPTIONS = ['-Xclang', '-analyzer-config', '-Xclang', BUDGET].map(
  (word) => `--extra-arg=${word}`,
);

/** @param {string[]} argv */
const outputOf = ([program, ...args]) =>
  execFileSync(program, args, { encoding: 'utf8', maxBuffer: Infinity });

/** @param {string | Buffer} data */
const digest = (data) => createHash('sha256').update(data).digest('hex');

/** @type {Map<string, string>} */
const fileDigests = new Map();

/** @param {string} path */
function digestFile(path) {
  if (!fileDigests.has(path)) fileDigests.set(path, digest(readFileSync(path)));
  return fileDigests.get(path);
}

/** clang-tidy checks a file once for each way that it is compiled, so only the first is kept. */
function readCompilations() {
  /** @type {Compilation[]} */
  const all = JSON.parse(readFileSync(join(BUILD, 'compile_commands.json'), 'utf8'));
  return new Map(all.reverse().map((each) => [resolve(each.directory, each.file), each]));
}

/** For each object file that is up to date, all the files that it was compiled from. */
function readInputs() {
  const records = outputOf(['ninja', '-C', BUILD, '-t', 'deps']).split('\n\n');
  return new Map(
    records
      .map((record) => record.split('\n'))
      .filter(([head]) => head.endsWith('(VALID)'))
      .map(([head, ...paths]) => [
        head.split(': ')[0],
        paths.map((path) => resolve(BUILD, path.trim())),
      ]),
  );
}

const compilations = readCompilations();
const inputs = readInputs();
const settings = outputOf(['clang-tidy', '--version']) + digestFile('.clang-tidy') + BUDGET;

/**
 * @param {string} file
 * @returns {string | undefined} the file that says that it has passed, unless it is never built
 */
function stampOf(file) {
  const compilation = compilations.get(resolve(file));
  const paths = compilation && inputs.get(compilation.output);
  if (!paths) return;
  return join(STATE, digest([settings, compilation.command, ...paths.map(digestFile)].join('\n')));
}

/** @param {string} file */
async function check(file) {
  const stamp = stampOf(file);
  if (stamp && existsSync(stamp)) return;
  /** @type {string | null} */
  const complaints = await new Promise((done) =>
    execFile('clang-tidy', ['--quiet', ...OPTIONS, '-p', STATE, file], (error, stdout) =>
      done(error && `${stdout}${error.message}`),
    ),
  );
  if (complaints) {
    console.error(complaints);
    process.exitCode = 1;
  } else if (stamp) {
    writeFileSync(stamp, '');
  }
}

mkdirSync(STATE, { recursive: true });
writeFileSync(join(STATE, 'compile_commands.json'), JSON.stringify([...compilations.values()]));

// The workers share one iterator, so each takes the next file that is left.
const queue = process.argv.slice(2).values();
const work = async () => {
  for (const file of queue) await check(file);
};
await Promise.all(Array.from({ length: availableParallelism() }, work));
