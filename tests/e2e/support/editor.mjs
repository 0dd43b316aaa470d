// An editor, made of the test client that comes with VS Code's debug adapters.
import { once } from 'node:events';
import { DebugClient } from '@vscode/debugadapter-testsupport';
import { PATIENCE_MS } from './command.mjs';

export class Editor extends DebugClient {
  /** What the debug console shows. */
  console = '';
  /** All that it has ever shown. */
  heard = '';
  /** Of the last stop. */
  threadId = 1;
  abilities = { adapterID: 'node', pathFormat: 'path', supportsANSIStyling: true };

  constructor() {
    super('unused', 'unused', 'node');
    this.on('stopped', ({ body }) => (this.threadId = body.threadId));
    this.on('output', ({ body: { output } }) => {
      this.heard += output;
      this.console = output === '\x1b[2J' ? '' : this.console + output;
    });
  }

  async ask(command, args) {
    return (await this.send(command, args)).body;
  }

  async event(name) {
    return (await once(this, name, { signal: AbortSignal.timeout(PATIENCE_MS) }))[0].body;
  }

  /** Sends a request that ends in a stop, and resolves to that, with the top `frame`. */
  async move(command, args) {
    const [stop] = await Promise.all([
      this.event('stopped'),
      this.ask(command, { threadId: this.threadId, ...args }),
    ]);
    return { ...stop, frame: await this.look() };
  }

  async look() {
    this.frames = (await this.ask('stackTrace', { threadId: this.threadId })).stackFrames;
    return this.frames[0];
  }

  /** Goes through the opening, and resolves to the first stop. */
  async begin(configuration = {}, configure = () => {}) {
    const initialized = this.event('initialized');
    this.capabilities = await this.ask('initialize', this.abilities);
    await Promise.all([initialized, this.ask('attach', configuration)]);
    await configure();
    return this.move('configurationDone');
  }

  /** The lines at which the moves stop. */
  async trail(...commands) {
    const lines = [];
    for (const command of commands) lines.push((await this.move(command)).frame.line);
    return lines;
  }

  async value(expression, context = 'watch') {
    return (await this.ask('evaluate', { expression, context, frameId: this.frames[0].id })).result;
  }

  async breakAt(source, ...breakpoints) {
    return (await this.ask('setBreakpoints', { source, breakpoints })).breakpoints;
  }

  /** The members of a scope or a variable, by name. */
  async open({ variablesReference }, page) {
    const { variables } = await this.ask('variables', { variablesReference, ...page });
    return Object.fromEntries(variables.map((variable) => [variable.name, variable]));
  }

  async localScope() {
    const { scopes } = await this.ask('scopes', { frameId: this.frames[0].id });
    return scopes.find(({ presentationHint }) => presentationHint === 'locals');
  }
}

/** Connects until the server stops. */
export async function connectEditor({ dapPort }) {
  const editor = new Editor();
  await editor.start(dapPort);
  editor._socket.on('error', () => {});
  return editor;
}
