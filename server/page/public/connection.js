// The page is one more client of the server, beside the DevTools below it.

export const SCHEME = location.protocol === 'https:' ? 'wss' : 'ws';

export class Connection {
  #socket;
  #opened;
  #lastId = 0;
  /** @type {Map<number, { resolve: (result: unknown) => void, reject: (error: Error) => void }>} */
  #waiting = new Map();

  /**
   * @param {string} address
   * @param {Record<string, (params: any) => void>} listeners by event, and `closed`
   */
  constructor(address, listeners) {
    this.#socket = new WebSocket(`${SCHEME}://${address}`);
    this.#opened = new Promise((resolve) => this.#socket.addEventListener('open', resolve));
    this.#socket.addEventListener('close', listeners.closed);
    this.#socket.addEventListener('message', ({ data }) => {
      const { id, method, params, result, error } = JSON.parse(data);
      if (method) listeners[method]?.(params);
      else if (error) this.#waiting.get(id)?.reject(new Error(error.message));
      else this.#waiting.get(id)?.resolve(result);
      this.#waiting.delete(id);
    });
  }

  /** @param {string} method @param {object} params */
  async send(method, params = {}) {
    await this.#opened;
    if (this.#socket.readyState !== WebSocket.OPEN) throw new Error('reprise has stopped');
    const id = ++this.#lastId;
    this.#socket.send(JSON.stringify({ id, method, params }));
    return new Promise((resolve, reject) => this.#waiting.set(id, { resolve, reject }));
  }
}
