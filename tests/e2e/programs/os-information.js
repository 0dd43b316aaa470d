const os = require('node:os');

console.log(os.userInfo(), os.networkInterfaces(), os.hostname(), os.homedir());
console.log(os.uptime(), os.freemem(), os.loadavg(), os.cpus()[0].times, process.pid);
