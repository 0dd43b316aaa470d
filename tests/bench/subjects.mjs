// The workloads, recorded, served, or run under Node's own debugger.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from '../e2e/support/cdp.mjs';
import { reprise, start } from '../e2e/support/command.mjs';
import { scratch } from '../e2e/support/scratch.mjs';
import { serve } from '../e2e/support/server.mjs';
import { RESUME } from '../e2e/support/travel.mjs';

export const workload = (name) => join(import.meta.dirname, 'workloads', name);

/** Resolves to the file, with the run's `durationMs`. A workload that fails says "the end". */
export async function record(t, name, ...args) {
  const file = join(scratch(t), 'run.reprise');
  const argv = ['node', workload(name), ...args.map(String)];
  const { status, stderr } = await reprise(['record', '-o', file, '--', ...argv]);
  assert.ok(status === 0 || /Error.*: the end/.test(stderr), stderr);
  const { durationMs, complete } = JSON.parse((await reprise(['info', file, '--json'])).stdout);
  assert.ok(complete, stderr);
  return { file, durationMs };
}

async function begin(t, url) {
  const client = await connect(t, url);
  await client.begin();
  return client;
}

/** Resolves to a client at its first pause, with the server's `pid` and a way to `stop` it. */
export async function openReplay(t, file, args = []) {
  const { url, command } = await serve(t, file, args);
  return Object.assign(await begin(t, url), { pid: command.child.pid, stop: () => command.stop() });
}

export async function openLive(t, name) {
  const node = start(t, ['node', '--inspect-brk=127.0.0.1:0', workload(name)]);
  const [, url] = await node.expect('stderr', /Debugger listening on (ws:\S+)\n/);
  return begin(t, url);
}

/** The first line of the file at `path` that has `text`, counted from 1. */
export function placeOf(path, text) {
  const lines = readFileSync(path, 'utf8').split('\n');
  const line = 1 + lines.findIndex((each) => each.includes(text));
  assert.ok(line > 0, `${path} lacks ${text}`);
  return { path, line };
}

/** Resolves to a function that removes the breakpoint. */
export async function breakAt(client, { path, line }, condition) {
  const { breakpointId } = await client.send('Debugger.setBreakpointByUrl', {
    urlRegex: `/${path.split('/').at(-1).replaceAll('.', '\\.')}$`,
    lineNumber: line - 1,
    condition,
  });
  return () => client.send('Debugger.removeBreakpoint', { breakpointId });
}

export async function runTo(client, place, condition) {
  const remove = await breakAt(client, place, condition);
  const { hitBreakpoints } = await client.move(RESUME);
  assert.ok(hitBreakpoints?.length, `line ${place.line} of ${place.path} was not reached`);
  await remove();
}

export const pointOf = async (client) => (await client.send('TimeTravel.getPoint')).point;
