// Names a lane by what it ran: its test files, or else its script.
import { counted, element } from './dom.js';
import { baseName } from './run.js';

/** @import { Lane, Run } from './run.js' */
/** @import { Suite } from './suite.js' */

const FIRST_SIGNAL_STATUS = 129;
const MOST_FILES_LISTED = 20;

/** The runtime's own options are left out, and the usual ones' values. @param {string[]} argv */
function fromScript(argv) {
  const takesValue =
    /^(-r|-C|--require|--import|--(experimental-)?loader|--conditions|-cp|-classpath|--(class|module)-path|--add-\w+)$/;
  const script = argv.findIndex(
    (word, index) => index > 0 && !word.startsWith('-') && !takesValue.test(argv[index - 1]),
  );
  return argv.slice(Math.max(script, 0));
}

/** A package's name says more than that of its script. @param {string} word */
function shortWord(word) {
  return /.*node_modules\/((?:@[^/]+\/)?[^./][^/]*)\//.exec(word)?.[1] ?? baseName(word);
}

/** Gives each path the shortest ending that no other has. @param {string[]} paths */
function shortNames(paths) {
  /** @type {Map<string, string>} */
  const names = new Map();
  for (let depth = 1, left = paths; left.length; depth++) {
    const groups = Map.groupBy(left, (path) => path.split('/').slice(-depth).join('/'));
    for (const [ending, [path, other]] of groups) if (!other) names.set(path, ending);
    left = left.filter((path) => !names.has(path));
  }
  return names;
}

export class Labels {
  #run;
  #suite;
  #names;
  #failures;

  /** @param {Run} run @param {Suite} suite */
  constructor(run, suite) {
    this.#run = run;
    this.#suite = suite;
    this.#names = shortNames(suite.files.map(({ path }) => path).filter(Boolean));
    this.#failures = Map.groupBy(run.failures, ({ process }) => process);
  }

  /** Those with a failure come first. A file that could not be loaded has no tests.
   * @param {Lane} lane */
  #filesOf(lane) {
    const attempts = this.#suite.attemptsIn(lane);
    const ran = new Set(attempts.map(({ test }) => test.file.path));
    const failed = attempts.filter(({ test }) => test.status === 'failed');
    const first = failed.map(({ test }) => test.file.path);
    for (const failure of (!lane.thread && this.#failures.get(lane.process)) || []) {
      if (failure.testFile && !this.#suite.testOf(failure)) {
        first.push(this.#suite.shortPath(failure.testFile));
      }
    }
    return { paths: [...new Set([...first, ...ran])].filter(Boolean), hasFailed: first.length > 0 };
  }

  /** @param {Lane} lane @param {string} [first] the path of the file to name it by, if it ran that */
  of(lane, first) {
    const { id, argv, status, complete, workers } = this.#run.processes[lane.process - 1];
    const worker = workers.find(({ thread }) => thread === lane.thread);
    const { paths, hasFailed } = this.#filesOf(lane);
    const words = worker ? [worker.url || 'Worker'] : fromScript(argv);
    const path = first && paths.includes(first) ? first : paths[0];
    const name = this.#names.get(path) ?? words.map(shortWord).join(' ');

    // Runners end their idle workers with a signal, so that alone is nothing to point at.
    const exitedBadly = status !== null && status > 0 && status < FIRST_SIGNAL_STATUS;
    const failed = hasFailed || (!worker && (exitedBadly || this.#failures.has(id)));
    const unknown = complete ? 'no exit status is known' : 'not recorded to its end';
    const unlisted = paths.length - MOST_FILES_LISTED;
    const title = [
      ...paths.slice(0, MOST_FILES_LISTED),
      ...(unlisted > 0 ? [`and ${counted(unlisted, 'more file')}`] : []),
      worker ? worker.url : argv.join(' '),
      ...(worker ? [] : [status === null ? unknown : `exit status ${status}`]),
    ];
    const label = element(
      'div',
      { class: 'label', title: title.join('\n') },
      element('b', { class: failed ? 'failed' : '' }, worker ? `W${worker.id}` : `${id}`),
      element('span', { class: path ? 'file' : '' }, name),
      element('small', {}, paths.length > 1 ? `+${paths.length - 1}` : ''),
    );
    const owner = worker ? `Worker ${worker.id} of process ${id}` : `Process ${id}`;
    return { label, description: `${owner}: ${name}` };
  }
}
