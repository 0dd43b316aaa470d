const dgram = require('node:dgram');

const socket = dgram.createSocket('udp4');
socket.on('message', (message, sender) => {
  console.log(String(message), sender);
  socket.close();
});
socket.bind(0, '127.0.0.1', () => {
  socket.send(String(Math.random()), socket.address().port, '127.0.0.1');
});
