const { randomBytes } = require('node:crypto');
const tls = require('node:tls');

// A shared key needs no certificate, which would expire.
const psk = randomBytes(32);
const ciphers = 'ECDHE-PSK-CHACHA20-POLY1305';
const server = tls.createServer({ ciphers, pskCallback: () => psk }, (socket) =>
  socket.end(socket.getFinished().toString('hex')),
);
server.listen(0, '127.0.0.1', () => {
  const client = tls.connect(server.address().port, '127.0.0.1', {
    ciphers,
    pskCallback: () => ({ psk, identity: 'client' }),
    checkServerIdentity: () => undefined,
  });
  client.on('data', (chunk) => console.log(String(chunk), client.getPeerFinished()));
  client.on('end', () => server.close());
});
