// OpenSSL starts it with the address of the thread.
const server = require('node:net').createServer((socket) => socket.end('this is not TLS\n'));
server.listen(0, '127.0.0.1', () => {
  require('node:https')
    .get({ host: '127.0.0.1', port: server.address().port })
    .on('error', ({ message }) => {
      console.log(message, Math.random());
      process.exit();
    });
});
