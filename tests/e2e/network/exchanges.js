// Makes and serves one exchange of each kind. A comment names each line that the tests expect.
const { once } = require('node:events');
const { readFileSync } = require('node:fs');
const http = require('node:http');
const http2 = require('node:http2');
const https = require('node:https');
const net = require('node:net');
const tls = require('node:tls');
const { Worker } = require('node:worker_threads');
const zlib = require('node:zlib');
const library = require('./node_modules/library');

const keys = { key: readFileSync('key'), cert: readFileSync('cert') };
const sendEncoded = (response, encoding, bytes) =>
  response.writeHead(200, { 'content-encoding': encoding }).end(bytes);
const routes = {
  '/gzip': (response) => sendEncoded(response, 'gzip', zlib.gzipSync('zip')),
  '/padded': (response) =>
    sendEncoded(response, 'gzip', Buffer.concat([zlib.gzipSync('pad'), Buffer.from('\r\n')])),
  '/br': (response) => sendEncoded(response, 'br', zlib.brotliCompressSync('brot')),
  '/bomb': (response) => sendEncoded(response, 'gzip', zlib.gzipSync(Buffer.alloc(17 << 20, 'a'))),
  '/binary': (response) => response.end(Buffer.from([0, 255, 1])),
  '/control': (response) => response.end('\x1b[2Jé'),
  '/empty': (response) => response.writeHead(204).end(),
  '/moved': (response) => response.writeHead(302, { location: '/there' }).end(),
  '/hints': (response) => response.writeEarlyHints({ link: '</a>' }, () => response.end('late')),
  '/chunks'(response) {
    response.write('one ');
    response.addTrailers({ sum: '7' });
    response.end('two');
  },
  '/cut': (response) => response.write('half', () => response.destroy()),
  '/never': () => process.emit('never'),
};

function handle(request, response) {
  if (routes[request.url]) return routes[request.url](response); // handling
  let body = '';
  request.on('data', (part) => (body += part));
  request.on('end', () => response.end(`${request.url} ${body}`));
}

async function listen(server, ...where) {
  await once(server.listen(...(where.length ? where : [0, '127.0.0.1'])), 'listening');
  return `127.0.0.1:${server.address().port}`;
}

const read = async (request) => (await once(request, 'response'))[0].toArray();
const text = async (response) => (await response).text();
const ignore = () => {};

async function plain(host, server) {
  const base = `http://${host}`;
  const agent = new http.Agent({ keepAlive: true, maxSockets: 1 });
  const first = read(http.get(`${base}/same`, { agent })); // first
  const second = read(http.get(`${base}/same`, { agent })); // second
  await Promise.all([first, second]);
  const one = text(fetch(`${base}/twin`)); // one
  const other = text(fetch(`${base}/twin`)); // other
  await Promise.all([one, other]);
  await text(fetch(`${base}/post?a=b%20c`, { method: 'POST', body: 'pears' })); // post
  await text(fetch(`${base}/head`, { method: 'HEAD' }));
  await text(fetch(`${base}/moved`)); // moved
  for (const path of ['gzip', 'br', 'binary', 'control', 'empty', 'hints', 'chunks']) {
    await text(fetch(`${base}/${path}`));
  }
  await read(http.get(`${base}/padded`));
  await read(http.get(`${base}/bomb`));
  await text(fetch(`${base}/odd`, { method: 'ODD' }));
  const later = library.later(`${base}/later`); // later
  await library.lazy(`${base}/lazy`); // lazy
  await later;
  await library.run(
    () => library.lazy(`${base}/returned`), // returned
  );

  const raw = net.connect(server.address().port, '127.0.0.1');
  raw.write('GET /p1 HTTP/1.1\r\nHost: h\r\n\r\nGET /p2 HTTP/1.0\r\n\r\n');
  await raw.toArray();

  server.on('upgrade', (_, socket) =>
    socket.end('HTTP/1.1 101 Fine\r\nConnection: upgrade\r\nUpgrade: chat\r\n\r\nhello'),
  );
  const headers = { connection: 'upgrade', upgrade: 'chat' };
  await once(http.get(`${base}/chat`, { headers }), 'upgrade');
  await listen(http.createServer(handle), `\0exchanges-${process.pid}`);
  await read(http.get({ socketPath: `\0exchanges-${process.pid}`, path: '/unix' }));
  await once(new Worker(require.resolve('./worker.js'), { workerData: base }), 'message');
}

async function secure(proxy) {
  const host = await listen(https.createServer(keys, handle));
  const trusting = { rejectUnauthorized: false };
  await read(https.get(`https://${host}/tls13`, trusting)); // tls
  await read(https.get(`https://${host}/tls12`, { ...trusting, maxVersion: 'TLSv1.2' }));
  await fetch(`https://${host}/distrusted`).catch(ignore); // distrusted
  const unsized = tls.createServer(keys, (socket) =>
    socket.once('data', () => socket.end('HTTP/1.0 200 OK\r\n\r\nall')),
  );
  await read(https.get(`https://${await listen(unsized)}/unsized`, trusting));

  proxy.on('connect', (request, socket) => {
    socket.write('HTTP/1.1 200 Open\r\n\r\n');
    socket.pipe(net.connect(request.url.split(':')[1], '127.0.0.1')).pipe(socket);
  });
  const options = { ...proxy.address(), host: '127.0.0.1', method: 'CONNECT', path: host };
  const [, socket] = await once(http.request(options).end(), 'connect');
  await read(https.get(`https://${host}/tunnel`, { ...trusting, socket })); // tunnel

  const address = await listen(http2.createSecureServer(keys, handle));
  const session = http2.connect(`https://${address}`, trusting);
  const posted = session.request({ ':path': '/h2', ':method': 'PUT' }).end('plums'); // h2
  await posted.toArray();
  const cancelled = session.request({ ':path': '/never' });
  await once(process, 'never');
  cancelled.close(http2.constants.NGHTTP2_CANCEL);
  await once(cancelled, 'close');
  await session.request({ ':path': '/gzip' }).toArray();
}

async function failing(host) {
  const closed = net.createServer();
  const nobody = await listen(closed);
  await once(closed.close(), 'close');
  await fetch(`http://${nobody}/refused-fetch`).catch(ignore); // refusedFetch
  await read(http.get(`http://${nobody}/refused-get`)).catch(ignore); // refusedGet
  await text(fetch(`http://${host}/cut`)).catch(ignore);
  const curt = net.createServer({ allowHalfOpen: true }, (socket) =>
    socket.resume().on('end', () => socket.end('HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nab')),
  );
  await listen(curt);
  const patient = net.connect(curt.address().port, '127.0.0.1');
  await patient.end('GET /half HTTP/1.1\r\nHost: h\r\n\r\n').toArray();
  http.get(`http://${host}/never`); // never
  await once(process, 'never');
}

async function main() {
  const server = http.createServer(handle);
  const host = await listen(server);
  await plain(host, server);
  await secure(server);
  await failing(host);
  process.exit(0);
}

main();
