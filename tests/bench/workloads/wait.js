// Sleeps for the given number of seconds in short naps, and then fails.
const NAP_MS = 100;
let naps = Math.ceil((process.argv[2] * 1000) / NAP_MS);

setInterval(() => {
  if (--naps === 0) throw new Error('the end');
}, NAP_MS);
