setTimeout(() => {
  throw new RangeError(`unlucky ${Math.random()}`);
});
