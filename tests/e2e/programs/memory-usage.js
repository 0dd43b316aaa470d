for (let i = 0; i < 2000; i++) Buffer.alloc(50_000);
console.log(process.memoryUsage(), Math.random());
