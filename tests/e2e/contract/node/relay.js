// Stands for a dependency that a user would ignore.
exports.relay = function relay(task) {
  const result = task(); // inRelay
  return result; // inRelay
};
