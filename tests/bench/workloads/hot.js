// Passes one line a million times.
let total = 0;

function add(n) {
  total += n; // hot
}

for (let n = 0; n < 1e6; n++) add(n);
console.log(total); // after
