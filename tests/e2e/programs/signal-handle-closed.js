// libuv finishes closing a handle only once it has read every signal that the handle caught.
process.on('SIGUSR2', () => console.log('caught'));
process.kill(process.pid, 'SIGUSR2');
process.removeAllListeners('SIGUSR2');
setTimeout(() => console.log('alive', performance.now()), 5);
