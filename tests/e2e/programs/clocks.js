const read = () => [Date.now(), new Date(), performance.now(), process.hrtime.bigint()];
console.log(performance.timeOrigin, process.uptime(), process.cpuUsage(), read());
setTimeout(() => console.log(read()), 5);
