const { execFileSync } = require('node:child_process');
const { writeFileSync } = require('node:fs');

writeFileSync(
  'entry.js',
  `const drawn = Math.random();
  require('dns').promises.lookup('localhost'); // its request is garbage when the snapshot is made
  require('v8').startupSnapshot.setDeserializeMainFunction(() => console.log(drawn));`,
);
const node = (...args) => execFileSync(process.execPath, args, { stdio: ['ignore', 1, 'pipe'] });
node('--snapshot-blob', 'blob', '--build-snapshot', 'entry.js');
node('--snapshot-blob', 'blob');
