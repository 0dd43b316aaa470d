const crypto = require('node:crypto');

for (let job = 0; job < 24; job++) {
  crypto.pbkdf2('word', crypto.randomBytes(8), crypto.randomInt(1, 5000), 8, 'sha256', (_, key) =>
    console.log(job, key.toString('hex')),
  );
}
