// Makes one call that computes for the given number of seconds.
const mix = (state) => (Math.imul(state, 1103515245) + 12345) >>> 0;

function compute(seconds) {
  const deadline = Date.now() + seconds * 1000;
  let state = 1;
  while (Date.now() < deadline) {
    for (let i = 0; i < 1e6; i++) state = mix(state);
  }
  return state;
}

const result = compute(process.argv[2]); // call
console.log(result); // after
