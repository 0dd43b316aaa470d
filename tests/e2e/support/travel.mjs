// Clients that move through main.js, in a replay or in live Node.
import assert from 'node:assert/strict';
import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from './cdp.mjs';
import { start } from './command.mjs';
import { recordSource } from './record.mjs';
import { scratch } from './scratch.mjs';
import { serve } from './server.mjs';

export const [OVER, INTO, OUT, RESUME] = ['stepOver', 'stepInto', 'stepOut', 'resume'].map(
  (name) => `Debugger.${name}`,
);
export const [BACK, BACK_INTO, BACK_OUT, REVERSE] = [
  'stepBack',
  'stepBackInto',
  'stepBackOut',
  'reverse',
].map((name) => `TimeTravel.${name}`);

/** Scripts are announced as the first pass finds them, which may be after the first pause. */
async function mainScript(client) {
  const isMain = ({ method, params }) =>
    method === 'Debugger.scriptParsed' && params.url.endsWith('/main.js');
  while (!client.events.some(isMain)) await client.event('Debugger.scriptParsed');
  return client.events.find(isMain).params;
}

/** A client that knows the lines of `source` by name: the first word of a comment on each. */
export async function attach(t, url, source) {
  const client = await connect(t, url);
  await client.begin();
  const names = source.split('\n').map((line) => /\/[/*] (\w+)/.exec(line)?.[1]);
  const { scriptId } = await mainScript(client);
  const nameOf = ({ location }) =>
    location.scriptId === scriptId
      ? (names[location.lineNumber] ?? location.lineNumber + 1)
      : 'elsewhere';

  return Object.assign(client, {
    where: () => nameOf(client.pause.callFrames[0]),
    point: async () => (await client.send('TimeTravel.getPoint')).point,

    /** Resolves to a function that removes the breakpoint. */
    async breakAt(name, condition) {
      assert.ok(names.includes(name), `no line is called ${name}`);
      const { breakpointId } = await client.send('Debugger.setBreakpointByUrl', {
        urlRegex: '/main\\.js$',
        lineNumber: names.indexOf(name),
        condition,
      });
      return () => client.send('Debugger.removeBreakpoint', { breakpointId });
    },

    /** Gets there without a step, and leaves no breakpoint. */
    async runTo(name, condition) {
      const remove = await client.breakAt(name, condition);
      await client.move(RESUME);
      await remove();
      assert.equal(client.where(), name);
    },

    /** Makes the moves, and resolves to what `look` saw after each. */
    async trail(moves, look = client.where) {
      const seen = [];
      for (const move of moves) {
        await client.move(move);
        seen.push(await look());
      }
      return seen;
    },

    /** Evaluates as the console of DevTools does. */
    type: (expression, options) =>
      client.send('Debugger.evaluateOnCallFrame', {
        callFrameId: client.pause.callFrames[0].callFrameId,
        expression,
        objectGroup: 'console',
        includeCommandLineAPI: true,
        ...options,
      }),

    typeMove: (expression) =>
      client.move('Debugger.evaluateOnCallFrame', {
        callFrameId: client.pause.callFrames[0].callFrameId,
        expression,
        objectGroup: 'console',
      }),
  });
}

export async function debugReplay(t, source, options) {
  const recorded = await recordSource(t, source, options);
  const server = await serve(t, recorded.file, ['--at', 'start']);
  return Object.assign(await attach(t, server.url, source), { recorded, server });
}

export async function debugLive(t, source) {
  const cwd = scratch(t);
  writeFileSync(join(cwd, 'main.js'), source);
  const node = start(t, ['node', '--inspect-brk=127.0.0.1:0', 'main.js'], { cwd });
  const [, url] = await node.expect('stderr', /Debugger listening on (ws:\S+)\n/);
  return attach(t, url, source);
}

export const times = (count, move) => Array(count).fill(move);

/** The function, line and column of each frame in the same script as the top one. */
export function stackOf({ pause: { callFrames } }) {
  return callFrames
    .filter(({ location }) => location.scriptId === callFrames[0].location.scriptId)
    .map(
      ({ functionName, location }) =>
        `${functionName}:${location.lineNumber}:${location.columnNumber}`,
    )
    .join(' ');
}

/** The console's entries that a frontend would now show. */
export function entriesOf({ events }) {
  const calls = events.filter(({ method }) => method === 'Runtime.consoleAPICalled');
  const cleared = calls.findLastIndex(({ params }) => params.type === 'clear');
  return calls.slice(cleared + 1).map(({ params }) => params);
}

export const textOf = ({ args }) => args.map((arg) => arg.value ?? arg.description).join(' ');
export const consoleOf = (client) => entriesOf(client).map(textOf);

/** The condition that DevTools give a logpoint. */
export const logpoint = (words) =>
  `/** DEVTOOLS_LOGPOINT */ console.log(${words})\n\n//# sourceURL=debugger://logpoint`;

export function descendantsOf(pid) {
  try {
    const children = readdirSync(`/proc/${pid}/task`).flatMap(
      (task) => readFileSync(`/proc/${pid}/task/${task}/children`, 'utf8').match(/\d+/g) ?? [],
    );
    return children.flatMap((child) => [child, ...descendantsOf(child)]);
  } catch {
    // It has ended, or one of its threads has.
    return isRunning(pid) ? descendantsOf(pid) : [];
  }
}

export function isRunning(pid) {
  try {
    return !/^State:\s+[ZX]/m.test(readFileSync(`/proc/${pid}/status`, 'utf8'));
  } catch {
    return false;
  }
}
