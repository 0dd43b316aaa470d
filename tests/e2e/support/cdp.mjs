// A small client of the Chrome DevTools Protocol.
import { EventEmitter, once } from 'node:events';
import WebSocket from 'ws';
import { PATIENCE_MS } from './command.mjs';

class Client {
  /** Every event so far, as `{ method, params }`. */
  events = [];
  #arrivals = new EventEmitter();
  #closed = new AbortController();
  #lastId = 0;

  constructor(socket) {
    this.socket = socket;
    socket.on('close', (code) => this.#closed.abort(new Error(`connection closed (${code})`)));
    socket.on('message', (data) => {
      const message = JSON.parse(data);
      if (message.method) this.events.push(message);
      this.#arrivals.emit(message.method ?? `reply ${message.id}`, message);
    });
  }

  async #next(name) {
    const timeout = new AbortController();
    const timer = setTimeout(() => timeout.abort(new Error(`no ${name} came`)), PATIENCE_MS);
    const signal = AbortSignal.any([this.#closed.signal, timeout.signal]);
    const [message] = await once(this.#arrivals, name, { signal }).finally(() =>
      clearTimeout(timer),
    );
    return message;
  }

  /** Resolves to the result, or rejects with the protocol's error. */
  async send(method, params = {}) {
    const id = ++this.#lastId;
    this.socket.send(JSON.stringify({ id, method, params }));
    const { result, error } = await this.#next(`reply ${id}`);
    if (error) throw new Error(`${method}: ${error.message}`, { cause: error });
    return result;
  }

  /** The parameters of the next event called `method`. */
  async event(method) {
    return (await this.#next(method)).params;
  }

  /** Sends a command that ends in a pause, and resolves to that pause, also kept as `pause`. */
  async move(method, params) {
    [this.pause] = await Promise.all([this.event('Debugger.paused'), this.send(method, params)]);
    return this.pause;
  }

  /** Starts debugging, and resolves to the first pause. */
  async begin() {
    await this.send('Runtime.enable');
    await this.send('Debugger.enable');
    return this.move('Runtime.runIfWaitingForDebugger');
  }

  /** The line of the present pause, counted from 1. */
  get line() {
    return this.pause.callFrames[0].location.lineNumber + 1;
  }

  /** The value of `expression` in the top frame. */
  async evaluate(expression) {
    const { result, exceptionDetails } = await this.send('Debugger.evaluateOnCallFrame', {
      callFrameId: this.pause.callFrames[0].callFrameId,
      expression,
      returnByValue: true,
    });
    if (exceptionDetails) throw new Error(`${expression} threw ${result.description}`);
    return result.value;
  }
}

/** Connects until the test `t` ends. `options` are those of the ws package, such as `origin`. */
export async function connect(t, url, options) {
  const socket = new WebSocket(url, { handshakeTimeout: PATIENCE_MS, ...options });
  const client = new Client(socket);
  await once(socket, 'open');
  t.after(() => socket.terminate());
  return client;
}
