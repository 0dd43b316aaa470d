// Three Workers race on shared memory in the way that the argument names, and the result is printed.
const { Worker, isMainThread, workerData } = require('node:worker_threads');

const WORKERS = 3;
const [COUNT, ARRIVED, TURN, OWNER] = [0, 1, 2, 3];

/** A module that imports a shared memory, and exports each body as a function with no arguments. */
function assemble(bodies) {
  const sized = (bytes) => [bytes.length, ...bytes];
  const list = (items) => sized([items.length, ...items.flat()]);
  const name = (text) => sized([...Buffer.from(text)]);
  const names = Object.keys(bodies);
  return Uint8Array.from([
    ...[0, 0x61, 0x73, 0x6d, 1, 0, 0, 0],
    ...[1, ...list([[0x60, 0, 0]])],
    ...[2, ...list([[...name('env'), ...name('memory'), 2, 3, 1, 1]])],
    ...[3, ...list(names.map(() => [0]))],
    ...[7, ...list(names.map((text, index) => [...name(text), 0, index]))],
    ...[10, ...list(names.map((text) => sized([0, ...bodies[text], 0x0b])))],
  ]);
}

function instantiate(memory) {
  const number = (value) => [0x41, value];
  const bytes = assemble({
    // i32.load, i32.add, i32.store
    increment: [...number(0), ...number(0), 0x28, 2, 0, ...number(1), 0x6a, 0x36, 2, 0],
    // memory.atomic.wait32 while TURN is 0, with no timeout
    wait: [...number(TURN * 4), ...number(0), 0x42, 0x7f, 0xfe, 1, 2, 0, 0x1a],
    // a loop that ends when an atomic load of TURN gives more than 0
    spin: [0x03, 0x40, ...number(TURN * 4), 0xfe, 0x10, 2, 0, 0x45, 0x0d, 0, 0x0b],
  });
  return new WebAssembly.Instance(new WebAssembly.Module(bytes), { env: { memory } }).exports;
}

function meet(cells) {
  Atomics.add(cells, ARRIVED, 1);
  while (cells[ARRIVED] < WORKERS);
}

function release(cells) {
  while (Atomics.load(cells, ARRIVED) < WORKERS);
  Atomics.store(cells, TURN, 1);
  Atomics.notify(cells, TURN);
}

const RACES = {
  // It goes on until an update has been lost, which leaves the count below a Worker's own.
  increment(cells) {
    meet(cells);
    for (let seen = 0; !cells[TURN]; seen = cells[COUNT]) {
      if (cells[COUNT] < seen) cells[TURN] = 1;
      cells[COUNT]++;
    }
  },
  'a lock that is tested and then set'(cells, index) {
    meet(cells);
    while (!cells[TURN]) {
      if (cells[OWNER]) continue;
      cells[OWNER] = index + 1;
      Atomics.add(cells, COUNT, 1);
      if (cells[OWNER] !== index + 1) cells[TURN] = 1;
      cells[OWNER] = 0;
    }
  },
  'spin loops'(cells, index) {
    for (let round = 0; round < 50; round++) {
      while (cells[TURN] % WORKERS !== index) cells[COUNT]++;
      cells[TURN]++;
    }
  },
  WebAssembly(cells, index, memory) {
    const { increment, wait } = instantiate(memory);
    Atomics.add(cells, ARRIVED, 1);
    if (index) wait();
    else release(cells);
    for (let seen = 0; !cells[OWNER]; seen = cells[COUNT]) {
      if (cells[COUNT] < seen) cells[OWNER] = 1;
      increment();
    }
  },
  'a spin loop in WebAssembly'(cells, index, memory) {
    const { spin } = instantiate(memory);
    Atomics.add(cells, ARRIVED, 1);
    if (index) spin();
    else release(cells);
  },
};

if (isMainThread) {
  const race = process.argv[2];
  const memory = race.includes('WebAssembly')
    ? new WebAssembly.Memory({ initial: 1, maximum: 1, shared: true })
    : { buffer: new SharedArrayBuffer(16) };
  for (let index = 0; index < WORKERS; index++)
    new Worker(__filename, { workerData: { race, index, memory } });
  process.on('exit', () => console.log(new Int32Array(memory.buffer)[COUNT]));
} else {
  const { race, index, memory } = workerData;
  RACES[race](new Int32Array(memory.buffer), index, memory);
}
