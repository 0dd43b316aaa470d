// Node keeps its connections in a set whose order can depend on their addresses in memory.
const http = require('node:http');
const net = require('node:net');

const CONNECTIONS = 60;
let answered = 0;

const server = http.createServer((request, response) => response.end());
server.on('connection', (socket) => {
  const port = socket.remotePort;
  socket.on('close', () => console.log(port));
});
server.listen(0, '127.0.0.1', () => {
  for (let count = 0; count < CONNECTIONS; count++) {
    const client = net.connect(server.address().port, '127.0.0.1');
    client.write('GET / HTTP/1.1\r\nHost: localhost\r\n\r\n');
    client.once('data', () => {
      if (++answered < CONNECTIONS) return;
      server.closeAllConnections();
      server.close();
    });
  }
});
