const { createHash } = require('node:crypto');
const fs = require('node:fs');

// More than one piece of a blob, and of bytes that the program cannot compute.
const bytes = Buffer.alloc(5 << 20);
console.log(fs.readSync(fs.openSync('/dev/urandom'), bytes));
console.log(createHash('sha256').update(bytes).digest('hex'));
