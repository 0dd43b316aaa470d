import { REPRISE, start } from './command.mjs';

/** Serves a recording on free ports until the test `t` ends. `host` is "127.0.0.1:PORT". */
export async function serve(t, file, args = [], options = {}) {
  const argv = [
    REPRISE,
    'debug',
    file,
    '--port',
    '0',
    '--dap-port',
    '0',
    '--jdwp-port',
    '0',
    ...args,
  ];
  const command = start(t, argv, options);
  const [, url, dapPort, jdwpPort, timeline] = await command.expect(
    'stderr',
    /Debugger listening on (ws:\S+)\nDAP listening on \S+:(\d+)\n(?:JDWP listening on \S+:(\d+)\n)?Timeline at (http:\S+)\n/,
  );
  const { host, port } = new URL(url);
  return { url, host, port, dapPort: Number(dapPort), jdwpPort, timeline, command };
}
