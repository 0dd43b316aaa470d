// V8 refills its cache of numbers every 64 draws.
console.log(Array.from({ length: 200 }, Math.random).join('\n'));
