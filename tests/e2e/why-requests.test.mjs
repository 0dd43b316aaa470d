// What `why` says of a test whose request is sent by a library, once its `then` is called.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { ask, lineIn } from './support/questions.mjs';
import { recordProject } from './support/record.mjs';
import { OWN_RUNNER } from './support/runners.mjs';
import { writeFiles } from './support/shop.mjs';
import { leavingToMatrix } from './support/thorough.mjs';

const CLIENT = `const http = require('node:http');
exports.request = (handler) => ({
  wanted: {},
  expect(header, value) {
    this.wanted[header] = value;
    return this;
  },
  then(resolve, reject) {
    const server = http.createServer(handler).unref();
    const check = ({ headers }) => {
      const wrong = Object.entries(this.wanted).find(([name, value]) => headers[name] !== value);
      if (wrong) reject(new Error(\`expected "\${wrong[0]}", got "\${headers[wrong[0]]}"\`));
      else resolve();
    };
    server.listen(0, '127.0.0.1', () => http.get({ host: '127.0.0.1', port: server.address().port }, check));
  },
});`;

const PROGRAM = `const { test } = require('node:test');
const { request } = require('client');
test.after(() => setImmediate(process.exit));
function count(_, response) {
  const left = response.statusCode - 197; // miscounts
  response.setHeader('x-left', left);
  response.end();
}
function ignore({ url }, response) {
  if (url === '/orders') response.end(); // ignores
}
test('counts', () => {
  return request(count)
    .expect('x-left', '4') // checks
    .expect('content-length', '0');
});
test('awaits', { timeout: 500 }, async () => {
  await request(ignore);
});
test('returns', { timeout: 500 }, () => request(ignore));
test('imports', async () => {
  await import('missing');
});`;

test("why follows a library's request into the handler", async (t) => {
  const fill = (folder) =>
    writeFiles(folder, { 'main.js': PROGRAM, 'node_modules/client.js': CLIENT });
  const { file } = await recordProject(t, fill, ['node', 'main.js'], { env: OWN_RUNNER });
  const { steps } = await ask('why', file, '--test', 'counts');
  const lines = steps.map(({ line }) => line);
  assert.equal(lines[0], lineIn(PROGRAM, 'checks'), JSON.stringify(steps, null, 1));
  assert.ok(lines.includes(lineIn(PROGRAM, 'miscounts')), JSON.stringify(steps, null, 1));
  for (const name of ['awaits', 'returns'].filter(leavingToMatrix('awaits'))) {
    const { pattern, steps, cause } = await ask('why', file, '--test', name);
    assert.deepEqual([pattern, steps[cause - 1]?.line], ['no-answer', lineIn(PROGRAM, 'ignores')]);
  }
  assert.match((await ask('why', file, '--test', 'imports')).summary, /^No other line was found/);
});
