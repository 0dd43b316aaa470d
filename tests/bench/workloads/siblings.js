// Two processes compute for a few seconds each, or as long as they are told, and then fail.
const { spawnSync } = require('node:child_process');

const [seconds = 4, name] = process.argv.slice(2);
if (name) {
  const until = Date.now() + seconds * 1000;
  const texts = new Map();
  while (Date.now() < until) {
    for (let n = 0; n < 1e4; n++) texts.set(n % 1000, JSON.stringify({ n }));
  }
  throw new Error(`the end of the ${name}`);
}
for (const each of ['first', 'second']) {
  const argv = [__filename, seconds, each];
  process.exitCode = spawnSync(process.execPath, argv, { stdio: 'inherit' }).status;
}
