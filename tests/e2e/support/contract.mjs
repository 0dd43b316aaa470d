// The contract suite runs one body of tests against every runtime. To add a runtime, write the
// twins of the programs in tests/e2e/contract, and add a row to RUNTIMES.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { cpSync, readFileSync, readdirSync } from 'node:fs';
import { createConnection } from 'node:net';
import { basename, join } from 'node:path';
import { test } from 'node:test';
import { connect } from './cdp.mjs';
import { run } from './command.mjs';
import { connectEditor } from './editor.mjs';
import { JAVAC, JUNIT } from './java.mjs';
import { lineIn } from './questions.mjs';
import { recordProject } from './record.mjs';
import { serve } from './server.mjs';
import { shared } from './shared.mjs';
import { RESUME } from './travel.mjs';

/** `./dev quick` runs only the tests whose titles start so. */
const QUICK = [
  'an editor opens at the failure',
  'steps go over, into and out',
  'each hit pauses',
  'lastChange goes',
  'replay and verify',
  'log gives each hit',
];

const RUNTIMES = [
  {
    name: 'node',
    fileOf: (program) => `${program.toLowerCase()}.js`,
    /** Resolves to the folder that holds the programs, ready to run. */
    prepare: async (sources) => sources,
    commandOf: (program, options = []) => ['node', ...options, `${program.toLowerCase()}.js`],
    testCommand: ['node', 'till.js'],
    endlessExpression: 'for (;;);',
    /** The option that makes a program wait for a live debugger. */
    debuggerOption: '--inspect-brk=127.0.0.1:0',
    /** Sends one request to a program that waits so, lets it run, and resolves to the method. */
    async debugLive(t, command) {
      const client = await connect(t, (await command.expect('stderr', /on (ws:\S+)\n/))[1]);
      await client.begin();
      await client.send('Runtime.getIsolateId');
      client.socket.close();
      return 'Runtime.getIsolateId';
    },
  },
  {
    name: 'jvm',
    fileOf: (program) => `${program}.java`,
    prepare: (sources) =>
      shared('contract-classes', async (cwd) => {
        cpSync(sources, cwd, { recursive: true });
        const argv = [...JAVAC, '-cp', JUNIT, ...readdirSync(cwd)];
        const { status, stderr } = await run(argv, { cwd });
        assert.equal(status, 0, stderr);
        return cwd;
      }),
    commandOf: (program, options = []) => ['java', ...options, '-cp', '.', program],
    testCommand: ['java', '-cp', `.:${JUNIT}`, 'org.junit.runner.JUnitCore', 'Till'],
    endlessExpression: `"${'a'.repeat(80)}".matches("(.*a){40}b")`,
    debuggerOption: '-agentlib:jdwp=transport=dt_socket,server=y,suspend=y,address=127.0.0.1:0',
    async debugLive(t, command) {
      const [, port] = await command.expect('stdout', /at address: (\d+)\n/);
      const socket = createConnection(Number(port), '127.0.0.1');
      t.after(() => socket.destroy());
      let heard = '';
      socket.setEncoding('latin1').on('data', (text) => (heard += text));
      const exchange = async (request, answer) => {
        socket.write(request, 'latin1');
        while (!heard.includes(answer)) await once(socket, 'data');
      };
      await exchange('JDWP-Handshake', 'JDWP-Handshake');
      // A packet is its length, its id, its flags and its command. 0x80 marks the reply.
      await exchange('\0\0\0\x0bping\0\x01\x01', 'ping\x80');
      socket.end();
      return 'VirtualMachine.Version';
    },
  },
];

/** A row of RUNTIMES, with all that the tests work out from it. */
class Runtime {
  constructor(row) {
    Object.assign(this, row);
    this.sources = join(import.meta.dirname, '../contract', row.name);
  }

  #read(file) {
    return readFileSync(join(this.sources, file), 'utf8');
  }

  /** The line, counted from 1, that has the comment `mark`. */
  lineOf(mark, program = 'Ledger') {
    const line = lineIn(this.#read(this.fileOf(program)), mark);
    assert.ok(line, `${this.fileOf(program)} has no line called ${mark}`);
    return line;
  }

  /** The mark of a line of one of the programs, or else "FILE:LINE". */
  markOf(url, line) {
    const file = basename(url);
    const isOurs = readdirSync(this.sources).includes(file);
    const text = isOurs ? this.#read(file).split('\n')[line - 1] : '';
    return /\/\/ (\w+)$/.exec(text)?.[1] ?? `${file}:${line}`;
  }

  /** A marked line, as `reprise log --at` takes it. */
  locationOf(mark, program = 'Ledger') {
    return `${this.fileOf(program)}:${this.lineOf(mark, program)}`;
  }

  async copyPrograms(folder) {
    cpSync(await this.prepare(this.sources), folder, { recursive: true });
  }

  /** Resolves as `recordProject` does. Each program is recorded once, and no test may change it. */
  record(program = 'Ledger') {
    return shared(`contract-${this.name}-${program}`, async (parent) => {
      const prepared = await this.prepare(this.sources);
      const fill = (folder) => cpSync(prepared, folder, { recursive: true });
      const argv = program === 'Till' ? this.testCommand : this.commandOf(program);
      return recordProject(null, fill, argv, { parent });
    });
  }

  /** Serves a program, and resolves to a CDP client that is paused at `at`. */
  async debug(t, { program = 'Ledger', at = 'start' } = {}) {
    const server = await serve(t, (await this.record(program)).file, ['--at', at]);
    return Object.assign(await this.attach(t, server.url, program), { server });
  }

  /** Connects a CDP client that knows lines by their marks. */
  async attach(t, url, program = 'Ledger') {
    const client = await connect(t, url);
    await client.begin();
    const markOfFrame = ({ location: { scriptId, lineNumber } }) => {
      const parsed = client.events.find(
        ({ method, params }) => method === 'Debugger.scriptParsed' && params.scriptId === scriptId,
      );
      assert.ok(parsed, `script ${scriptId} is on the stack, but was not announced`);
      return this.markOf(parsed.params.url, lineNumber + 1);
    };

    return Object.assign(client, {
      where: () => markOfFrame(client.pause.callFrames[0]),
      stack: () => client.pause.callFrames.map(markOfFrame),
      point: async () => (await client.send('TimeTravel.getPoint')).point,
      goTo: (point) => client.move('TimeTravel.goTo', { point }),

      /** Resolves to the breakpoint's `id`, and a function that will `remove` it. */
      breakAt: async (mark, { program: owner = program, ...params } = {}) => {
        const { breakpointId } = await client.send('Debugger.setBreakpointByUrl', {
          urlRegex: `/${this.fileOf(owner).replace('.', '\\.')}$`,
          lineNumber: this.lineOf(mark, owner) - 1,
          ...params,
        });
        const remove = () => client.send('Debugger.removeBreakpoint', { breakpointId });
        return { id: breakpointId, remove };
      },

      /** Gets there without a step, and leaves no breakpoint. It takes the options of `breakAt`. */
      async runTo(mark, options) {
        const { remove } = await client.breakAt(mark, options);
        await client.move(RESUME);
        await remove();
        assert.equal(client.where(), mark);
      },

      /** Makes the moves, and resolves to the mark after each, with the value of any `expression`. */
      async trail(moves, expression) {
        const seen = [];
        for (const move of moves) {
          await client.move(move);
          const value = expression ? ` ${await client.evaluate(expression)}` : '';
          seen.push(client.where() + value);
        }
        return seen;
      },
    });
  }

  /** Serves the ledger, and resolves to an editor that is paused at the failure. */
  async edit(t) {
    const { file, folder } = await this.record();
    const editor = await connectEditor(await serve(t, file));
    const source = { path: join(folder, this.fileOf('Ledger')) };
    const where = () => this.markOf(editor.frames[0].source.name, editor.frames[0].line);
    return Object.assign(editor, {
      opening: await editor.begin(),
      where,

      /** Replaces all breakpoints. Each has a `mark` in place of its line. */
      breakAtMarks: (...breakpoints) =>
        editor.breakAt(
          source,
          ...breakpoints.map(({ mark, ...rest }) => ({ line: this.lineOf(mark), ...rest })),
        ),

      /** Makes the moves, and resolves to the reason and mark of each stop, and any value. */
      async stops(commands, expression) {
        const seen = [];
        for (const command of commands) {
          const { reason } = await editor.move(command);
          const value = expression ? ` ${await editor.value(expression)}` : '';
          seen.push(`${reason}: ${where()}${value}`);
        }
        return seen;
      },
    });
  }
}

/**
 * Declares one test for each runtime, and calls `body(t, runtime)` in it. `only` names the one
 * runtime that a test can apply to.
 */
export function contract(title, body, { only } = {}) {
  if (process.env.REPRISE_QUICK && !QUICK.some((start) => title.startsWith(start))) return;
  for (const row of RUNTIMES.filter(({ name }) => !only || name === only)) {
    const name = `${row.name}: ${title}`;
    test(name, (t) => body(t, new Runtime(row)));
  }
}
