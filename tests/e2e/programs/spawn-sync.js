const { spawnSync } = require('node:child_process');

const script = 'echo $$; cat; echo $PPID >&2; exit 3';
const { pid, status, stdout, stderr } = spawnSync('sh', ['-c', script], {
  input: String(Math.random()),
  encoding: 'utf8',
});
console.log({ pid, status, stdout, stderr });
