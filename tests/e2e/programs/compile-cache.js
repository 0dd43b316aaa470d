const { execFileSync } = require('node:child_process');
const { writeFileSync } = require('node:fs');

writeFileSync('cached.js', 'console.log((() => Math.random())())');
const options = { env: { NODE_COMPILE_CACHE: 'cache' }, stdio: 'inherit' };
for (let run = 0; run < 2; run++) execFileSync(process.execPath, ['cached.js'], options);
