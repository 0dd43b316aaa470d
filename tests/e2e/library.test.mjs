// `serve` and `push`, through HTTP and the command line.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { copyFileSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { after, test } from 'node:test';
import { connect } from './support/cdp.mjs';
import { reprise, run } from './support/command.mjs';
import { eventually } from './support/eventually.mjs';
import {
  BEARER,
  TOKEN,
  idOf,
  makeCertificate,
  pushAsIs,
  serveLibrary,
  sha256,
} from './support/library.mjs';
import { recordProject, recordSource } from './support/record.mjs';
import { OWN_RUNNER } from './support/runners.mjs';
import { scratch } from './support/scratch.mjs';
import { descendantsOf, isRunning } from './support/travel.mjs';

const MEGABYTE = 2 ** 20;
const MOST_UPLOADS = 32;
const MARKUP = `<script>alert("it's")</script>`;
const SUITE = `const { test } = require('node:test');
test('adds tax', () => { throw new Error('100% off'); });
test(${JSON.stringify(MARKUP)}, () => { throw new Error(${JSON.stringify(MARKUP)}); });
console.log(${JSON.stringify(MARKUP)});`;

async function record(source, flags) {
  const { file } = await recordSource({ after }, source, { flags, env: OWN_RUNNER });
  return { file, bytes: readFileSync(file) };
}

const [passed, failed, unsearched] = await Promise.all([
  record(''),
  record(SUITE, ['--search']),
  record('const total = 7;\nthrow new Error("no stock");', ['--no-search']),
]);

const idsOf = (rows) => rows.map(({ id }) => id);

async function add(library, { bytes }, labels) {
  const { status, body } = await library.upload(bytes, labels);
  assert.equal(status, 201, body.error);
  return body.id;
}

async function restart(t, { command, directory }, args, options) {
  assert.equal((await command.stop()).status, 0);
  return serveLibrary(t, args, { directory, ...options });
}

function assertRefused({ status, body }, expected, reason) {
  assert.equal(status, expected, body.error);
  assert.match(body.error, reason);
}

async function assertDies(running, reason) {
  const { status, stdout, stderr } = await running;
  assert.deepEqual({ status, stdout }, { status: 125, stdout: '' }, stderr);
  assert.match(stderr, reason);
  assert.ok(!stderr.includes(TOKEN));
}

async function assertEmpty(library) {
  await eventually(() => assert.deepEqual(library.files('pending'), []));
  assert.deepEqual(library.files('recordings'), []);
  assert.deepEqual(await library.list(), []);
  assert.equal((await library.ask('library')).body.size, 0);
}

const serveOnce = (args, token = TOKEN) =>
  reprise(['serve', '--port', '0', ...args], { env: { REPRISE_TOKEN: token } });

const untilPending = (library, count) =>
  eventually(() => assert.equal(library.files('pending').length, count));

/** Stands in for a library. Each request gets the next of `answers`, or the last; null hangs up. */
async function serveAnswers(t, ...answers) {
  const bodies = [];
  const server = createServer(async (request, response) => {
    bodies.push(await buffer(request));
    const answer = answers[Math.min(bodies.length, answers.length) - 1];
    if (answer) response.writeHead(answer.status, answer.headers).end(JSON.stringify(answer.body));
    else request.socket.destroy();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close());
  return { url: `http://127.0.0.1:${server.address().port}/`, bodies, server };
}

test('serve needs a good token, and does not show it', async (t) => {
  const directory = scratch(t);
  await assertDies(serveOnce([directory], ''), /set REPRISE_TOKEN/);
  await assertDies(serveOnce([directory], 'short'), /at least 16 characters/);
  await assertDies(serveOnce([directory], `${TOKEN}\n`), /no space or newline/);

  const library = await serveLibrary(t);
  const { pid } = library.command.child;
  await library.replay(await add(library, passed));
  const [debugPid] = descendantsOf(pid);
  for (const each of [pid, debugPid])
    assert.ok(!readFileSync(`/proc/${each}/environ`).includes(TOKEN));
  assert.equal(library.command.stderr, `Library at ${library.url}\n`);
});

test('nothing is read or changed without the token', async (t) => {
  const library = await serveLibrary(t);
  const id = await add(library, passed);
  const socketUrl = await library.replay(id);
  const routes = [
    'GET /',
    `GET /r/${id}/`,
    `GET /r/${id}/run.json`,
    `GET /r/${id}/output`,
    'POST /api/session',
    'GET /api/library',
    'GET /api/recordings',
    'POST /api/recordings',
    `GET /api/recordings/${id}`,
    `DELETE /api/recordings/${id}`,
    `GET /api/recordings/${id}/file`,
    `POST /api/recordings/${id}/replay`,
  ];
  for (const token of [undefined, TOKEN.slice(0, -1), `${TOKEN}0`]) {
    const headers = token ? { authorization: `Bearer ${token}` } : {};
    for (const [method, path] of routes.map((route) => route.split(' '))) {
      const response = await library.fetch(path, { method, headers });
      assert.equal(response.status, 401, `${method} ${path}`);
      assert.doesNotMatch(await response.text(), /main\.js/);
    }
    await assert.rejects(connect(t, socketUrl, { headers }), /401/);
  }
  assert.deepEqual(idsOf(await library.list()), [id]);
  assertRefused(await library.ask('index.sqlite'), 404, /no such address/);
  assertRefused(await library.ask('recordings', { method: 'DELETE' }), 405, /that method/);
});

test("a cookie stands for the token, on the library's own pages", async (t) => {
  const library = await serveLibrary(t);
  const id = await add(library, passed);
  const signedIn = await library.fetch('api/session', { method: 'POST' });
  const [cookie] = signedIn.headers.get('set-cookie').split(';');
  const statusWith = async (headers, path = 'library', method = 'GET') =>
    (await library.ask(path, { headers, method })).status;

  assert.equal(await statusWith({ cookie: `other=1; ${cookie}` }), 200);
  assert.equal(await statusWith({ cookie, origin: new URL(library.url).origin }), 200);
  assert.equal(await statusWith({ cookie: cookie.replace('=', '=9') }), 401);
  assert.equal(await statusWith({ cookie }, 'session', 'POST'), 403);

  const headers = { cookie, origin: 'https://elsewhere.example' };
  assert.equal(await statusWith(headers, `recordings/${id}`, 'DELETE'), 403);
  await assert.rejects(connect(t, await library.replay(id), { headers }), /403/);
});

test('a push comes back byte for byte, and pushing it again gives the same link', async (t) => {
  const library = await serveLibrary(t);
  const link = await library.push(failed.file);
  const id = idOf(link);
  assert.equal(link, `${library.url}r/${id}/`);
  assert.ok(failed.bytes.equals(await library.download(id)));
  assert.equal(statSync(library.pathOf(id)).mode & 0o777, 0o400);

  assert.equal(await library.push(failed.file), link);
  const [row, ...others] = await library.list();
  assert.deepEqual(others, []);
  assert.deepEqual(row, {
    ...row,
    size: failed.bytes.length,
    sha256: sha256(failed.bytes),
    command: ['node', 'main.js'],
    runtime: `node ${process.version}`,
    status: 1,
    complete: true,
    failureCount: 2,
  });

  assert.equal((await library.remove(id)).status, 200);
  assertRefused(await library.ask(`recordings/${id}/file`), 404, /no such recording/);
  await assertEmpty(library);
});

test('labels come from the options, or from CI, or from git', async (t) => {
  const library = await serveLibrary(t);
  const cwd = scratch(t);
  const labelsOf = async (args, env) => {
    const link = await library.push(passed.file, args, { cwd, env });
    const { project, commit } = (await library.ask(`recordings/${idOf(link)}`)).body;
    return [project, commit];
  };
  const git = async (args) => (await run(['git', ...args.split(' ')], { cwd })).stdout.trim();
  assert.deepEqual(await labelsOf([]), ['', '']);

  await git('init');
  await git('remote add origin https://user:hunter2@git.example/acme/shop.git');
  await git('-c user.name=A -c user.email=a@git.example commit --allow-empty -m first');
  assert.deepEqual(await labelsOf([]), ['acme/shop', await git('rev-parse HEAD')]);

  const github = { GITHUB_REPOSITORY: 'hub/shop', GITHUB_SHA: 'aaa' };
  const gitlab = { CI_PROJECT_PATH: 'lab/shop', CI_COMMIT_SHA: 'bbb' };
  const odd = ['a&b=c; d+e%20/../é', '#1?'];
  assert.deepEqual(await labelsOf([], github), ['hub/shop', 'aaa']);
  assert.deepEqual(await labelsOf([], gitlab), ['lab/shop', 'bbb']);
  assert.deepEqual(await labelsOf(['--project', odd[0], '--commit', odd[1]], github), odd);
});

test('the list filters and pages', async (t) => {
  const library = await serveLibrary(t);
  const first = await add(library, failed, { project: 'shop', commit: 'abc123' });
  const second = await add(library, passed, { project: 'shop', commit: 'abd456' });
  const third = await add(library, passed, { project: 'shopping', commit: '123abc' });
  for (const [filters, expected] of [
    [{}, [third, second, first]],
    [{ project: 'shop' }, [second, first]],
    [{ commit: 'abc' }, [first]],
    [{ status: 'passed' }, [third, second]],
    [{ status: 'failed' }, [first]],
    [{ project: 'shop', status: 'passed' }, [second]],
    [{ test: 'DS TAX' }, [first]],
    [{ failure: '0% o' }, [first]],
    [{ failure: '1%off' }, []],
    [{ commit: 'a_c' }, []],
    [{ test: 'tax', failure: 'alert' }, []],
    [{ limit: 2 }, [third, second]],
    [{ before: 3, limit: 1 }, [second]],
  ])
    assert.deepEqual(idsOf(await library.list(filters)), expected, JSON.stringify(filters));

  const { projects } = (await library.ask('library')).body;
  assert.deepEqual(
    projects.map(({ name, count }) => `${name} ${count}`),
    ['shop 2', 'shopping 1'],
  );
  for (const query of ['limit=0', 'limit=501', 'before=x', 'status=flaky', 'test=%FF'])
    assertRefused(await library.ask(`recordings?${query}`), 400, RegExp(query.split('=')[0]));
});

test('recorded text stays text', async (t) => {
  const library = await serveLibrary(t);
  const id = await add(library, failed, { project: MARKUP });
  const [{ project, failures }] = await library.list({ project: MARKUP, test: MARKUP });
  assert.deepEqual(
    [project, failures[0].test, failures[0].message],
    [MARKUP, MARKUP, `Error: ${MARKUP}`],
  );

  await library.replay(id);
  for (const path of [
    'api/library',
    'api/recordings',
    `api/recordings/${id}/file`,
    `r/${id}/run.json`,
    `r/${id}/output`,
  ]) {
    const response = await eventually(async () => {
      const answer = await library.fetch(path);
      assert.equal(answer.status, 200, path);
      return answer;
    });
    assert.match(await response.text(), /<script>alert/, path);
    assert.match(response.headers.get('content-type'), /^application\/(json|octet-stream)/, path);
    assert.equal(response.headers.get('x-content-type-options'), 'nosniff', path);
  }
  for (const path of ['', `r/${id}/`])
    assert.doesNotMatch(await (await library.fetch(path)).text(), /alert\(/);
});

test('failures are found on the server, and neither that nor a replay changes the file', async (t) => {
  const library = await serveLibrary(t);
  const id = await add(library, unsearched);
  const client = await connect(t, await library.replay(id), { headers: BEARER });
  await client.begin();
  assert.deepEqual([client.line, await client.evaluate('total')], [2, 7]);
  await eventually(async () =>
    assert.deepEqual(idsOf(await library.list({ failure: 'no stock' })), [id]),
  );
  assert.ok(unsearched.bytes.equals(await library.download(id)));
});

test('a run whose Node is missing says so, and opens once --runtime names it', async (t) => {
  const fill = (folder) => copyFileSync(process.execPath, join(folder, 'node'));
  const argv = ['./node', '-e', 'throw new Error("no stock")'];
  const { file } = await recordProject(t, fill, argv, { flags: ['--no-search'] });
  const env = { PATH: '', HOME: '', NVM_DIR: '', FNM_DIR: '', VOLTA_HOME: '' };
  let library = await serveLibrary(t, [], { env });
  const id = idOf(await library.push(file));
  await eventually(async () => assert.match((await library.list())[0].trouble, /nvm install/));
  await assert.rejects(library.replay(id), /nvm install/);

  library = await restart(t, library, ['--runtime', process.execPath], { env });
  await eventually(async () => {
    const [{ trouble, failureCount }] = await library.list();
    assert.deepEqual({ trouble, failureCount }, { trouble: null, failureCount: 1 });
  });
  await library.replay(id);
});

test('an upload shows only when it is whole, and a broken one leaves nothing', async (t) => {
  const library = await serveLibrary(t);
  const { bytes } = passed;
  const broken = library.beginUpload(bytes.length);
  broken.write(bytes.subarray(0, -1));
  await untilPending(library, 1);
  broken.destroy();
  await assertEmpty(library);

  const slow = library.beginUpload(bytes.length);
  await new Promise((resolve) => slow.write(bytes.subarray(0, -1), resolve));
  await untilPending(library, 1);
  assert.deepEqual([await library.list(), library.files('recordings')], [[], []]);
  slow.end(bytes.subarray(-1));
  const { status, body } = await slow.answer;
  assert.equal(status, 201);
  assert.ok(bytes.equals(await library.download(body.id)));
});

test('bad uploads are refused, and leave nothing', async (t) => {
  const library = await serveLibrary(t);
  const { bytes } = passed;
  const middle = bytes.length / 2;
  const damaged = Buffer.from(bytes).fill('x', middle + 1000, middle + 1064);
  assertRefused(await library.upload(''), 422, /^the file is empty/);
  assertRefused(await library.upload('plain text'), 422, /^the file is not a.* recording/);
  assertRefused(await library.upload(bytes.subarray(0, middle)), 422, /^the file is cut short/);
  assertRefused(await library.upload(damaged), 422, /^the file is damaged/);
  assertRefused(await library.upload(bytes, { project: 'a\tb' }), 400, /one line/);
  assertRefused(await library.upload(bytes, { commit: 'c'.repeat(201) }), 400, /200 bytes/);
  const chunked = { method: 'POST', body: new Blob([bytes]).stream(), duplex: 'half' };
  assertRefused(await library.ask('recordings', chunked), 411, /Content-Length/);
  await assertEmpty(library);
  await add(library, passed);
});

test('--max-upload refuses a file before it is sent', async (t) => {
  const library = await serveLibrary(t, ['--max-upload', '1MB']);
  for (const size of [MEGABYTE + 1, 2 ** 40])
    assertRefused(await library.beginUpload(size).answer, 413, /at most 1\.0 MB/);
  await assertDies(pushAsIs([passed.file, library.url]), /did not take .*--max-upload/);
  await assertEmpty(library);
});

test('uploads at once are bounded, and push waits for its turn', async (t) => {
  const library = await serveLibrary(t);
  const uploads = Array.from({ length: MOST_UPLOADS }, () => library.beginUpload(1000));
  await untilPending(library, MOST_UPLOADS);
  const pushing = library.push(passed.file);
  assertRefused(await library.beginUpload(1000).answer, 503, /32 uploads already/);
  assert.deepEqual(await library.list(), []);
  for (const upload of uploads) upload.destroy();
  const id = idOf(await pushing);
  assert.deepEqual(idsOf(await library.list()), [id]);
});

test('many uploads at once all arrive, though others leave before their answer', async (t) => {
  const library = await serveLibrary(t);
  const { bytes } = passed;
  const uploads = Array.from({ length: 20 }, (_, commit) =>
    library.beginUpload(bytes.length, { commit }),
  );
  await Promise.all(uploads.map((upload) => new Promise((sent) => upload.end(bytes, sent))));
  await Promise.race(uploads.map(({ answer }) => answer));
  for (const leaving of uploads.filter((_, i) => i % 2)) leaving.destroy();
  for (const staying of uploads.filter((_, i) => i % 2 === 0))
    assert.ok(bytes.equals(await library.download((await staying.answer).body.id)));

  await untilPending(library, 0);
  const { length } = await library.list();
  assert.equal(library.files('recordings').length, length);
  assert.equal((await library.ask('library')).body.size, length * bytes.length);
});

test('--max-disk counts what is kept and what is on its way, across a restart', async (t) => {
  const limit = ['--max-disk', `${2.5 * passed.bytes.length}`];
  let library = await serveLibrary(t, limit);
  const first = await add(library, passed, { commit: 1 });
  const coming = library.beginUpload(passed.bytes.length, { commit: 2 });
  await untilPending(library, 1);
  assertRefused(await library.upload(passed.bytes, { commit: 3 }), 507, /full.*--max-disk/);
  coming.end(passed.bytes);
  assert.equal((await coming.answer).status, 201);

  library = await restart(t, library, limit);
  await assertDies(pushAsIs([passed.file, library.url]), /the library is full/);
  await library.remove(first);
  await add(library, passed, { commit: 3 });
  assert.equal((await library.ask('library')).body.size, 2 * passed.bytes.length);
});

test('a file that the disk does not take is refused, and the library goes on', async (t) => {
  const library = await serveLibrary(t, [], { prefix: ['prlimit', `--fsize=${MEGABYTE}`] });
  await assertDies(pushAsIs([passed.file, library.url]), /cannot store the file: File too large/);
  await library.command.expect('stderr', /cannot store the file/);
  await assertEmpty(library);
});

test('--max-replays holds while a replay is watched, and viewers share one', async (t) => {
  const library = await serveLibrary(t, ['--max-replays', '1']);
  const [first, second] = [await add(library, failed), await add(library, passed)];
  const watch = async () => connect(t, await library.replay(first), { headers: BEARER });
  const viewers = [await watch(), await watch()];
  await viewers[0].begin();
  assertRefused(await library.askForReplay(second), 503, /at most 1 at once/);

  const [debugPid] = descendantsOf(library.command.child.pid);
  for (const { socket } of viewers) socket.close();
  await eventually(async () => assert.equal((await library.askForReplay(second)).status, 200));
  await eventually(() => assert.ok(!isRunning(debugPid)));
});

test('--idle ends a replay, which can be opened again', async (t) => {
  const library = await serveLibrary(t, ['--idle', '500ms']);
  const id = await add(library, passed);
  const { socket } = await connect(t, await library.replay(id), { headers: BEARER });
  await eventually(() => assert.equal(socket.readyState, socket.CLOSED));
  await eventually(() => assert.deepEqual(descendantsOf(library.command.child.pid), []));
  assert.equal((await library.askForReplay(id)).status, 202);
  await library.replay(id);
});

test('--retention deletes what is older, and only that', async (t) => {
  let library = await serveLibrary(t);
  const id = await add(library, passed);
  library = await restart(t, library, ['--retention', '1d']);
  assert.deepEqual(idsOf(await library.list()), [id]);

  library = await restart(t, library, ['--retention', '1ms']);
  await assertEmpty(library);
  await add(library, failed);
  await eventually(() => assertEmpty(library));
});

test('a restart keeps the library, and leaves no replay behind', async (t) => {
  const before = await serveLibrary(t);
  const id = await add(before, failed, { project: 'shop' });
  const rows = await before.list();
  await (await connect(t, await before.replay(id), { headers: BEARER })).begin();
  const replays = descendantsOf(before.command.child.pid);
  await assertDies(serveOnce([before.directory]), /another `reprise serve` is using/);

  const library = await restart(t, before);
  await eventually(() => assert.deepEqual(replays.filter(isRunning), []));
  assert.deepEqual(await library.list(), rows);
  assert.ok(failed.bytes.equals(await library.download(id)));
});

test('an index from a later release, or of something else, is left alone', async (t) => {
  const USER_VERSION_AT = 60;
  const { command, directory } = await serveLibrary(t);
  await command.stop();
  const index = join(directory, 'index.sqlite');
  const later = readFileSync(index);
  later.writeUInt32BE(99, USER_VERSION_AT);
  for (const [bytes, reason] of [
    [later, /version 99.*upgrade reprise/],
    [passed.bytes, /not a library's index/],
  ]) {
    writeFileSync(index, bytes);
    await assertDies(serveOnce([directory]), reason);
    assert.ok(bytes.equals(readFileSync(index)));
  }
});

test('TLS needs a matching key, and push checks the certificate', async (t) => {
  const [{ cert, key }, other] = [await makeCertificate(t), await makeCertificate(t)];
  const serveWith = (...args) => serveOnce([scratch(t), ...args]);
  await assertDies(serveWith('--tls-cert', cert), /go together/);
  await assertDies(serveWith('--tls-cert', key, '--tls-key', key), /not a certificate/);
  await assertDies(serveWith('--tls-cert', cert, '--tls-key', other.key), /not the key of/);

  const library = await serveLibrary(t, ['--tls-cert', cert, '--tls-key', key]);
  await assertDies(pushAsIs([passed.file, library.url]), /certificate.*--ca-file/);
  await assertDies(pushAsIs([passed.file, library.url, '--ca-file', other.cert]), /certificate/);
  await assertDies(pushAsIs([passed.file, library.url.replace('https', 'http')]), /cannot push/);
  assert.deepEqual(library.files('recordings'), []);
  const link = await library.push(passed.file, ['--ca-file', cert]);
  assert.match(link, /^https:/);
  assert.ok(passed.bytes.equals(readFileSync(library.pathOf(idOf(link)))));
});

test('push says what is wrong with its arguments', async (t) => {
  const library = await serveLibrary(t);
  const { url } = library;
  const withToken = (REPRISE_TOKEN) => pushAsIs([passed.file, url], { env: { REPRISE_TOKEN } });
  await assertDies(withToken(undefined), /set REPRISE_TOKEN/);
  await assertDies(withToken('wrong'), /does not accept the token/);
  for (const [args, reason] of [
    [[passed.file], /a recording and a library's URL/],
    [[join(scratch(t), 'absent'), url], /absent/],
    [[import.meta.filename, url], /not a.* recording/],
    [[passed.file, new URL(url).host], /not a library's URL/],
    [[passed.file, url.replace('//', `//me:${TOKEN}@`)], /takes no user/],
    [[passed.file, `${url}elsewhere/`], /no such address/],
    [[passed.file, url, '--project', 'a\nb'], /project must be one line/],
  ])
    await assertDies(pushAsIs(args), reason);
  await assertEmpty(library);
});

test('push explains an answer that is not a link', async (t) => {
  const elsewhere = await serveAnswers(t);
  for (const [answer, reason] of [
    [{ status: 200, body: 'Welcome' }, /status 200, and not as a library does/],
    [{ status: 201, body: { id: '../x' } }, /not as a library does/],
    [{ status: 413 }, /too large for the proxy/],
    [{ status: 307, headers: { location: elsewhere.url } }, /does not follow/],
    [{ status: 400, body: { error: 'in \x1b[31mred' } }, /in [ -~]+red\n$/],
    [null, /cannot push to/],
  ])
    await assertDies(pushAsIs([passed.file, (await serveAnswers(t, answer)).url]), reason);
  assert.deepEqual(elsewhere.bodies, []);
});

test('push sends the whole file again after a break or a busy answer', async (t) => {
  const created = { status: 201, body: { id: 'abc' } };
  const { url, bodies } = await serveAnswers(t, null, { status: 503 }, created);
  assert.equal((await pushAsIs([passed.file, url])).stdout, `${url}r/abc/\n`);
  assert.deepEqual(bodies.map(sha256), Array(3).fill(sha256(passed.bytes)));
});

test("push tries again after a proxy's answers, and after a refused connection", async (t) => {
  const created = { status: 201, body: { id: 'abc' } };
  const limited = { status: 429, headers: { 'retry-after': '1' } };
  const proxy = await serveAnswers(t, limited, { status: 502 }, { status: 504 }, created);
  assert.equal((await pushAsIs([passed.file, proxy.url])).stdout, `${proxy.url}r/abc/\n`);
  assert.equal(proxy.bodies.length, 4);

  const { url, server } = await serveAnswers(t, created);
  const { port } = server.address();
  await once(server.close(), 'close');
  const restart = setTimeout(() => server.listen(port, '127.0.0.1'), 1000);
  t.after(() => clearTimeout(restart));
  assert.equal((await pushAsIs([passed.file, url])).stdout, `${url}r/abc/\n`);
});
