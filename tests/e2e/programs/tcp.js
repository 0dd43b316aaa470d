const net = require('node:net');

const server = net.createServer((socket) => socket.end(Buffer.alloc(Math.random() * 2 ** 20 + 1)));
server.listen(0, '127.0.0.1', () => {
  const client = net.connect(server.address().port, '127.0.0.1');
  client.on('connect', () => console.log(client.localPort, client.remotePort));
  client.on('data', (chunk) => console.log(chunk.length));
  client.on('end', () => server.close());
});
