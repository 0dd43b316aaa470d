const fs = require('node:fs');

console.log(fs.mkdtempSync('sync-'));
fs.mkdtemp('pool-', (error, name) => console.log(error, name, fs.readdirSync('.')));
