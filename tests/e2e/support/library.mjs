// A library of recordings on a free port, and its clients.
import assert from 'node:assert/strict';
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { REPRISE, reprise, run, start } from './command.mjs';
import { eventually } from './eventually.mjs';
import { scratch } from './scratch.mjs';

export const TOKEN = randomBytes(20).toString('hex');
export const BEARER = { authorization: `Bearer ${TOKEN}` };

const CLIENT_ENV = {
  REPRISE_TOKEN: TOKEN,
  no_proxy: '*',
  GITHUB_REPOSITORY: undefined,
  GITHUB_SHA: undefined,
  CI_PROJECT_PATH: undefined,
  CI_COMMIT_SHA: undefined,
};

export function push(args, { env, ...options } = {}) {
  return reprise(['push', ...args], { ...options, env: { ...CLIENT_ENV, ...env } });
}

export const pushAsIs = (args, options) => push(['--as-is', ...args], options);

export const idOf = (link) => /\/r\/(\w+)\//.exec(link)[1];

export const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');

/** Resolves to the paths `{ cert, key }` of a self-signed certificate for the loopback address. */
export async function makeCertificate(t) {
  const folder = scratch(t);
  const command =
    'openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=library ' +
    '-addext subjectAltName=IP:127.0.0.1 -out cert.pem -keyout key.pem';
  const made = await run(command.split(' '), { cwd: folder });
  assert.equal(made.status, 0, made.stderr);
  return { cert: join(folder, 'cert.pem'), key: join(folder, 'key.pem') };
}

class Library {
  constructor(url, directory, command) {
    Object.assign(this, { url, directory, command });
  }

  fetch(path, { headers = BEARER, ...options } = {}) {
    return fetch(new URL(path, this.url), { headers, ...options });
  }

  /** Resolves to `{ status, body }`. */
  async ask(path, options) {
    const response = await this.fetch(`api/${path}`, options);
    return { status: response.status, body: await response.json() };
  }

  async list(filters = {}) {
    const { status, body } = await this.ask(`recordings?${new URLSearchParams(filters)}`);
    assert.equal(status, 200, body.error);
    return body;
  }

  async download(id) {
    return Buffer.from(await (await this.fetch(`api/recordings/${id}/file`)).arrayBuffer());
  }

  /** Sends the file as it is, and resolves to the link. */
  async push(file, args = [], options = {}) {
    const { status, stdout, stderr } = await pushAsIs([file, this.url, ...args], options);
    assert.deepEqual({ status, stderr }, { status: 0, stderr: '' });
    return stdout.trimEnd();
  }

  upload(body, labels = {}) {
    return this.ask(`recordings?${new URLSearchParams(labels)}`, { method: 'POST', body });
  }

  /** Sends only the headers. `answer` resolves to `{ status, body }`, or to null if none comes. */
  beginUpload(size, labels = {}) {
    const url = new URL(`api/recordings?${new URLSearchParams(labels)}`, this.url);
    const headers = { ...BEARER, 'content-length': size };
    const upload = request(url, { method: 'POST', headers, agent: false }).on('error', () => {});
    upload.flushHeaders();
    upload.answer = once(upload, 'response')
      .then(async ([response]) => ({
        status: response.statusCode,
        body: JSON.parse(await text(response)),
      }))
      .catch(() => null);
    return upload;
  }

  remove(id) {
    return this.ask(`recordings/${id}`, { method: 'DELETE' });
  }

  askForReplay(id) {
    return this.ask(`recordings/${id}/replay`, { method: 'POST' });
  }

  /** Resolves to the address of its WebSocket. */
  async replay(id) {
    let answer;
    await eventually(async () => {
      answer = await this.askForReplay(id);
      assert.notEqual(answer.status, 202);
    });
    assert.equal(answer.status, 200, answer.body.error);
    return `${this.url.replace('http', 'ws')}r/${id}`;
  }

  /** The names in "recordings" or in "pending". */
  files(folder) {
    return readdirSync(join(this.directory, folder));
  }

  pathOf(id) {
    return join(this.directory, 'recordings', `${id}.reprise`);
  }
}

/** Serves a directory, by default a new one, until the test `t` ends. */
export async function serveLibrary(t, args = [], { directory, env, prefix = [] } = {}) {
  t.after(() => command.stop()); // before its directory goes
  directory ??= join(scratch(t), 'la bibliothèque');
  const argv = [...prefix, REPRISE, 'serve', directory, '--port', '0', ...args];
  const command = start(t, argv, { env: { REPRISE_TOKEN: TOKEN, ...env } });
  const [, url] = await command.expect('stderr', /Library at (\S+)\n/);
  return new Library(url, directory, command);
}
