// Each query is cancelled at ever later moments until it is answered, and must then say what the
// command says. The recording is a new copy, so the search for its failure is cancelled too.
import assert from 'node:assert/strict';
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { reprise } from '../e2e/support/command.mjs';
import { contract } from '../e2e/support/contract.mjs';
import { connectAgent, dataOf } from '../e2e/support/mcp.mjs';
import { scratch } from '../e2e/support/scratch.mjs';

async function askUntilAnswered(agent, name, args) {
  for (let delay = 5; ; delay *= 3) {
    const signal = AbortSignal.timeout(delay);
    try {
      return await agent.call(name, args, { signal });
    } catch (error) {
      if (!signal.aborted) throw error;
    }
  }
}

contract('a query that was cancelled leaves no mark on later answers', async (t, runtime) => {
  const { file } = await runtime.record('Till');
  const folder = scratch(t);
  const [recording, untouched] = ['asked', 'untouched'].map((name) => join(folder, name));
  for (const copy of [recording, untouched]) copyFileSync(file, copy);
  const agent = await connectAgent(t);
  for (const [name, { expression, ...options }] of Object.entries({
    eval: { expression: 'cents' },
    tests: {},
    why: {},
    log: { expression: 'cents', at: runtime.locationOf('price', 'Till') },
    source: {},
    stack: {},
    changes: { expression: 'cents' },
    exceptions: {},
    network: {},
  })) {
    const words = Object.entries(options).flatMap(([option, value]) => [`--${option}`, value]);
    const { status, stdout } = await reprise([name, untouched, ...words, expression ?? []].flat());
    const { text, isError } = await askUntilAnswered(agent, name, {
      recording,
      expression,
      ...options,
    });
    assert.deepEqual([status, isError], [0, false], text);
    assert.equal(text.startsWith('Data') ? `${dataOf(text)}\n` : '', stdout, name);
  }
});
