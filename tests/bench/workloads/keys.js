// Keeps the thread pool busy.
const { pbkdf2 } = require('node:crypto');

for (const user of 'abcdefghijklmnop') {
  pbkdf2(user, 'pepper', 300_000, 8, 'sha256', (_, key) => console.log(key.toString('hex')));
}
