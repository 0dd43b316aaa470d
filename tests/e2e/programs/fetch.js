const http = require('node:http');

const server = http.createServer((request, response) =>
  response.end(`${request.url} ${request.socket.remotePort} ${Math.random()}`),
);
server.listen(0, '127.0.0.1', async () => {
  const get = async (path) => {
    const response = await fetch(`http://127.0.0.1:${server.address().port}/${path}`);
    console.log(response.headers.get('date'), await response.text());
  };
  await Promise.all(['a', 'b', 'c'].map(get));
  server.close();
  server.closeAllConnections();
});
