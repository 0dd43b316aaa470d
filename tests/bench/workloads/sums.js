// A small program with a few calls to step over.
const square = (n) => n * n;
let total = 0;
for (let i = 0; i < 1000; i++) {
  const value = square(i); // turn
  total += value;
}
console.log(total);
