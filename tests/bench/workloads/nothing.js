// Starts and ends.
console.log('hello');
