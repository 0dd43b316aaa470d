// Each result takes another way from the line that is marked with its name.
import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

const seed = process.argv.length;
const results = {};

class Shape {
  static sides = 0;
  #size;
  constructor(size) {
    this.#size = size;
  }
  get size() {
    return this.#size;
  }
}
class Square extends Shape {}
const square = new Square(seed + 10); // classes
results.classes = square.size;

const last = (...all) => all.at(-1);
const bound = last.bind(null, seed + 20); // calls
results.calls = Reflect.apply(bound, null, []);

const prices = new Map();
prices.set('tea', seed + 30); // collections
for (const [, price] of prices) results.collections = price;

function* count() {
  yield seed + 40; // generators
}
async function* relay() {
  for (const each of count()) yield each;
}
for await (const each of relay()) results.generators = each;

const answer = () => seed + 50; // promises
const early = sleep(1).then(answer);
const [settled] = await Promise.all([early.catch(() => 0).finally(() => {})]);
results.promises = settled;

const defaults = {};
defaults.limit = seed + 60; // copies
results.copies = Object.assign({}, { ...defaults }, {}).limit;

process.env.REPRISE_VALUE = seed + 70; // environment
results.environment = process.env.REPRISE_VALUE;

const moved = {};
moved.weight = seed + 80; // collected
setFlagsFromString('--expose-gc');
runInNewContext('gc')();
results.collected = moved.weight;

function check(record, index) {
  if (index !== 150_000) return;
  record.flaw = seed + 100; // cold
}
const height = seed + 90; // hot
for (let index = 0; index < 300_000; index++) check(moved, index);
results.hot = height;
results.cold = moved.flaw;

results.clock = Date.now(); // clock

const limits = [];
const store = (...all) => limits.push(all[1]);
store(
  ...[0],
  Math.abs(seed + 110), // spread
);
results.spread = limits[0];

const settings = { port: 80 };
delete settings.port; // failure
settings.port.toFixed();
