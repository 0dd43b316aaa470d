// The twin of Counts.java. A comment that ends in x says how often its line runs.
function check(n) {
  if (n > 2) throw new RangeError('déjà'); // 5x
  const twice = n * 2; // 3x
  return twice; // 3x
} // never

function unused(n) {
  return check(n); // 0x
}

async function sign(n, depth) {
  let name = 'zero'; // begins
  await null; // waits
  if (depth > 0) {
    await sign(-n, depth - 1); // recurses
  }
  if (n < 0) {
    name = 'minus'; // minus
  } else {
    name = 'plus'; // plus
  }
  return name; // named
}

function spin(turns) {
  let sum = 0; // 1x
  while (turns-- > 0) {
    sum += turns; // 100000x
  }
  return sum; // spun
}

async function main() {
  let failures = 0;
  for (const n of [1, 2, 3]) {
    try {
      if (n === 1) continue; // 3x
      check(n); // 2x
      failures *= 2; // 1x
    } catch {
      failures++; // 1x
    } finally {
      failures += 0; // 3x
    }
  }
  [1, 2].forEach((n) => check(n)); // 1x
  failures > 9 && unused(1); // 1x
  await Promise.all([sign(-1, 0), sign(1, 1)]);
  spin(100000);
  check(3); // 1x
  check(1); // 0x
}

main();
