let turns = 0;
const timer = setInterval(() => turns++, 1);
process.on('SIGUSR2', (name) => {
  console.log(name, turns, performance.now());
  clearInterval(timer);
});
setTimeout(() => process.kill(process.pid, 'SIGUSR2'), Math.random() * 20);
