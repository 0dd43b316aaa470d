console.log(Math.random());
process.abort();
