// The page is one more client of the server, beside the DevTools below it.

export const SCHEME = location.protocol === 'https:' ? 'wss' : 'ws';

const STOPPED = 'reprise has stopped';

export class Connection {
  #socket;
  #opened;
  #listeners;
  #lastId = 0;
  /** @type {Map<number, { resolve: (result: unknown) => void, reject: (error: Error) => void }>} */
  #waiting = new Map();

  /**
   * @param {string} address
   * @param {Record<string, (params: any) => void>} listeners by event, and `closed`
   */
  constructor(address, listeners) {
    this.#listeners = listeners;
    this.#socket = new WebSocket(`${SCHEME}://${address}`);
    this.#opened = new Promise((resolve) => this.#socket.addEventListener('open', resolve));
    this.#socket.addEventListener('close', (event) => {
      listeners.closed(event);
      for (const { reject } of this.#waiting.values()) reject(new Error(STOPPED));
    });
    this.#socket.addEventListener('message', ({ data }) => {
      const { id, method, params, result, error } = JSON.parse(data);
      if (method) listeners[method]?.(params);
      else if (error) this.#waiting.get(id)?.reject(new Error(error.message));
      else this.#waiting.get(id)?.resolve(result);
      this.#waiting.delete(id);
    });
  }

  /** @param {string} event @param {(params: any) => void} listener */
  listen(event, listener) {
    this.#listeners[event] = listener;
  }

  /** @param {string} method @param {object} params @returns {Promise<any>} */
  async send(method, params = {}) {
    await this.#opened;
    if (this.#socket.readyState !== WebSocket.OPEN) throw new Error(STOPPED);
    const id = ++this.#lastId;
    this.#socket.send(JSON.stringify({ id, method, params }));
    return new Promise((resolve, reject) => this.#waiting.set(id, { resolve, reject }));
  }
}
