// `reprise mcp`, under the official client or spoken to line by line.
import assert from 'node:assert/strict';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { PATIENCE_MS, REPRISE, start } from './command.mjs';

export const REVISION = '2026-07-28';

/** The first fenced block of a tool's text. */
export const dataOf = (text) => /^(`{3,})\n(.*?)\n\1$/ms.exec(text)?.[2];

/** `mode` is "legacy" for the handshake. By default the client is pinned to REVISION. */
export async function connectAgent(t, { mode = { pin: REVISION }, args = [] } = {}) {
  const client = new Client({ name: 'tests', version: '1' }, { versionNegotiation: { mode } });
  const transport = new StdioClientTransport({
    command: REPRISE,
    args: ['mcp', ...args],
    env: process.env,
  });
  t.after(() => client.close());
  await client.connect(transport);

  async function call(name, args, options) {
    const request = { name, arguments: args };
    const result = await client.callTool(request, { timeout: PATIENCE_MS, ...options });
    return { ...result, text: result.content[0].text };
  }

  return {
    client,
    pid: transport.pid,
    call,

    /** Resolves to the data of an answer, which must not be an error. */
    async ask(name, args) {
      const { text, isError } = await call(name, args);
      assert.ok(!isError, text);
      return dataOf(text);
    },

    async assertRefuses(name, args, reason) {
      const { text, isError } = await call(name, args);
      assert.ok(isError, text);
      assert.match(text, reason);
    },
  };
}

/** Gives the server's `command`, and functions that `send` it a line and take the `next` message. */
export function startServer(t, options) {
  const command = start(t, [REPRISE, 'mcp'], options);
  const next = async () => JSON.parse((await command.expect('stdout', /^(.*)\n/))[1]);
  const send = (message) => {
    const line =
      typeof message === 'string' ? message : JSON.stringify({ jsonrpc: '2.0', ...message });
    command.child.stdin.write(`${line}\n`);
  };
  const exchange = (message) => {
    send(message);
    return next();
  };
  return { command, send, next, exchange };
}
