// Sends requests to itself over one kept-alive connection, and then fails.
const { once } = require('node:events');
const http = require('node:http');
const { text } = require('node:stream/consumers');

const REQUESTS = 15_000;

async function main() {
  const server = http.createServer((request, response) => request.pipe(response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const agent = new http.Agent({ keepAlive: true });
  const options = { host: '127.0.0.1', port: server.address().port, method: 'POST', agent };
  let echoed = 0;
  for (let i = 0; i < REQUESTS; i++) {
    const [response] = await once(http.request(options).end(`request ${i}`), 'response');
    echoed += (await text(response)).length;
  }
  throw new Error(`the end, after ${echoed} characters`);
}

main();
