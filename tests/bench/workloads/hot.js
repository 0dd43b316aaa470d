// Passes one line a million times, or as often as it is told.
const times = Number(process.argv[2] ?? 1e6);
let total = 0;

function add(n) {
  total += n; // hot
}

for (let n = 0; n < times; n++) add(n);
console.log(total); // after
