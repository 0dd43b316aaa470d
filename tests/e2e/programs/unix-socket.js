const net = require('node:net');

const server = net.createServer((socket) => socket.pipe(socket));
server.listen('echo.socket', () => {
  const client = net.connect('echo.socket').end(String(Math.random()));
  client.on('data', (chunk) => console.log(String(chunk)));
  client.on('end', () => server.close());
});
