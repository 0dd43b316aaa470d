// Running programs: to their end, or in the background for the length of a test.
import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { dirname, join } from 'node:path';
import { useSanitizer } from './sanitizers.mjs';

export const ROOT = join(import.meta.dirname, '../../..');
const PLAIN = process.env.REPRISE_BINARY ?? join(ROOT, 'build/reprise');
export const BUILD = dirname(PLAIN);
export const REPRISE = useSanitizer(BUILD) ?? PLAIN;

/** The path of one of the programs of tests/tools. */
export const tool = (name) => join(BUILD, 'tests/tools', name);

/** How long any one wait may last. It only turns a hang into a failure. */
export const PATIENCE_MS = Number(process.env.REPRISE_PATIENCE_MS ?? 120_000);

// Nothing of the machine's own is to be named as a secret, or reported to its CI.
const INHERITED = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name, value]) =>
      !/token|secret|pass|key|auth|credential|^GITHUB_/i.test(name) && !/:\/\/.*@/.test(value),
  ),
);

class Command {
  stdout = '';
  stderr = '';
  #changes = new EventEmitter();
  #consumed = { stdout: 0, stderr: 0 };
  #ended = false;

  constructor([program, ...args], { env, ...options }) {
    this.child = spawn(program, args, { ...options, env: { ...INHERITED, ...env } });
    // A program may end without reading its input.
    this.child.stdin.on('error', () => {});
    for (const stream of ['stdout', 'stderr']) {
      this.child[stream].setEncoding('utf8').on('data', (text) => {
        this[stream] += text;
        this.#changes.emit('change');
      });
    }
    this.ended = once(this.child, 'close').then(([status, signal]) => {
      this.#ended = true;
      this.#changes.emit('change');
      return { status, signal, stdout: this.stdout, stderr: this.stderr };
    });
  }

  /** Waits for `pattern` in what `stream` has printed since its last match, and returns it. */
  async expect(stream, pattern) {
    const signal = AbortSignal.timeout(PATIENCE_MS);
    while (true) {
      const match = pattern.exec(this[stream].slice(this.#consumed[stream]));
      if (match) {
        this.#consumed[stream] += match.index + match[0].length;
        return match;
      }
      if (this.#ended || signal.aborted) {
        throw new Error(`${pattern} never came on ${stream}:\n${this.stdout}\n${this.stderr}`);
      }
      await once(this.#changes, 'change', { signal }).catch(() => {});
    }
  }

  /** Sends SIGTERM, and resolves like `run`. */
  stop() {
    this.child.kill();
    return this.finish();
  }

  /** Waits for the end, and kills a program that hangs. */
  finish() {
    const timer = setTimeout(() => this.child.kill('SIGKILL'), PATIENCE_MS);
    return this.ended.finally(() => clearTimeout(timer));
  }
}

/** Resolves to `{ status, signal, stdout, stderr }`. `env` adds to the present environment. */
export function run(argv, { input, ...options } = {}) {
  const command = new Command(argv, options);
  command.child.stdin.end(input);
  return command.finish();
}

export function reprise(args, options) {
  return run([REPRISE, ...args], options);
}

/** Starts a program, which is stopped when the test `t` ends. */
export function start(t, argv, options = {}) {
  const command = new Command(argv, options);
  t.after(() => command.stop());
  return command;
}
