import { REPRISE, start } from './command.mjs';

/** Serves a recording on a free port until the test `t` ends. `host` is "127.0.0.1:PORT". */
export async function serve(t, file, args = []) {
  const command = start(t, [REPRISE, 'debug', file, '--port', '0', ...args]);
  const [, url] = await command.expect('stderr', /Debugger listening on (ws:\S+)\n/);
  const { host, port } = new URL(url);
  return { url, host, port, command };
}
