// Small random programs, written so that a test can tell from any pause where in the run it is.
//
// - Each line has at most one statement, which calls at most one of the program's functions.
// - `run.tick` only grows. Whatever makes or schedules a call takes the next tick and passes it as
//   `call`, so that number names both the call and the statement that it came from.
// - No block ends in a call or a suspension, so control always comes back at the start of a line.
// - No function is called from a register. V8 would begin that statement at its arguments, and so a
//   breakpoint on the line would pause in the middle of it, at the call.

const TICK = '++run.tick';
const MOST_NESTED = 2;

/** The same choices for the same seed, on every Node. */
export function randomFrom(seed) {
  let state = seed >>> 0;
  function below(limit) {
    state = (state + 0x9e3779b9) >>> 0;
    let bits = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) % limit;
  }
  function shuffle(items) {
    const left = [...items];
    return items.map(() => left.splice(below(left.length), 1)[0]);
  }
  return { below, shuffle, pick: (items) => items[below(items.length)] };
}

const indent = (lines) => lines.flat(Infinity).map((line) => `  ${line}`);
const block = (head, ...lines) => [`${head} {`, ...indent(lines), '}'];
const plain = () => `x ^= ${TICK};`;
const invoke = (name) => `${name}(${TICK}, x)`;

/** Each gives the lines that use one part of the language. */
const FEATURES = {
  loop: (p) => block(`for (let i = 0; i < ${2 + p.random.below(2)}; i++)`, p.nested(), plain()),

  branch: (p) => [block('if (x & 1)', p.nested(), plain()), block('else', plain())],

  call: (p) => `x ^= ${invoke(p.define('function', p.nested(), plain(), 'return x;'))};`,

  recursion(p) {
    const name = p.name();
    p.declare(
      block(
        `function ${name}(call, x, depth)`,
        block('if (depth > 0)', `x ^= ${name}(${TICK}, x, depth - 1);`, plain()),
        'return x;',
      ),
    );
    return `x ^= ${name}(${TICK}, x, ${1 + p.random.below(2)});`;
  },

  closure(p) {
    const name = p.name();
    const call = `${name}(${TICK});`;
    p.declare(`var ${name};`);
    return [`${name} = (call) => {`, indent([p.nested(), plain()]), '};', call, call];
  },

  getter(p) {
    const name = p.name();
    const getter = block(`get ${name}()`, 'var x;', p.nested(), plain(), 'return x;');
    p.declare([`const ${name} = {`, indent(getter), '};']);
    return `x ^= { __proto__: ${name}, call: ${TICK} }.${name};`;
  },

  throw(p) {
    let thrower = p.define('function', p.nested(), `throw ${TICK};`);
    if (p.random.below(2)) {
      const attempt = block('try', `${invoke(thrower)};`, plain());
      thrower = p.define('function', attempt, block('finally', plain()));
    }
    return [
      block('try', `${invoke(thrower)};`, plain()),
      block('catch', plain()),
      p.random.below(2) ? block('finally', plain()) : [],
    ];
  },

  generator: (p) => p.drain(p.define('function*', plain(), 'yield x;', p.nested(), plain())),

  delegation(p) {
    const inner = p.define('function*', plain(), 'yield x;', plain());
    return p.drain(p.define('function*', plain(), `yield* ${invoke(inner)};`, plain()));
  },

  eval(p) {
    const evaluate = (source) => `eval(${source})`;
    return [p.callElsewhere(evaluate), `x = ${evaluate(`'x ^ ${TICK}'`)};`];
  },

  vm: (p) => p.callElsewhere((source) => `vm.runInNewContext(${source}, { run })`),

  timer: (p) => `setTimeout(${p.callback()}, ${1 + p.random.below(3)}, ${TICK}, x);`,

  then: (p) => `Promise.resolve(${TICK}).then(${p.callback()});`,

  awaitTimer: (p) => `${invoke(p.sleeper('sleep(1)'))};`,

  awaitSettled: (p) => `${invoke(p.sleeper('Promise.resolve(x)'))};`,

  concurrent(p) {
    const name = p.sleeper(p.random.pick(['sleep(1)', 'null']));
    return [`${invoke(name)};`, `${invoke(name)};`];
  },

  awaitCall(p) {
    const inner = p.sleeper(p.random.pick(['sleep(1)', 'null']));
    return `${invoke(p.sleeper(invoke(inner)))};`;
  },

  rejection(p) {
    const inner = p.define('async function', 'await null;', `throw ${TICK};`);
    const attempt = block('try', `await ${invoke(inner)};`, plain());
    return `${invoke(p.define('async function', attempt, block('catch', plain()), plain()))};`;
  },
};

export const FEATURE_NAMES = Object.keys(FEATURES);

class Program {
  scripts = {};
  declarations = [];
  generators = new Set();
  names = [];
  #nested = 0;

  constructor(random) {
    this.random = random;
  }

  name() {
    this.names.push(`f${this.names.length + 1}`);
    return this.names.at(-1);
  }

  declare(lines) {
    this.declarations.push(lines);
  }

  define(keyword, ...body) {
    const name = this.name();
    if (keyword === 'function*') this.generators.add(name);
    this.declare(block(`${keyword} ${name}(call, x)`, body));
    return name;
  }

  /** Now and then, one feature inside another. */
  nested() {
    if (this.#nested === MOST_NESTED || this.random.below(3)) return [];
    this.#nested++;
    return FEATURES[this.random.pick(FEATURE_NAMES)](this);
  }

  callback() {
    return this.define('function', plain(), this.nested(), plain());
  }

  sleeper(awaited) {
    const body = [plain(), `await ${awaited};`, this.nested(), plain(), 'return x;'];
    return this.define('async function', body);
  }

  /** Runs a generator that yields once. */
  drain(generator) {
    const name = `${generator}Iterator`;
    const next = `${name}.next(${TICK});`;
    return [`const ${name} = ${invoke(generator)};`, next, plain(), next];
  }

  /** Calls a function in a script of its own, which calls back. */
  callElsewhere(compile) {
    const name = this.name();
    const body = [plain(), `back.call(null, ${TICK}, x);`, 'return x;'];
    const source = [`(function ${name}(call, x, back) {`, ...indent(body), '})'].join('\n');
    this.scripts[`${name}.js`] = source;
    const named = JSON.stringify(`${source}\n//# sourceURL=${name}.js`);
    this.declare(`const ${name} = ${compile(named)};`);
    return `x ^= ${name}(${TICK}, x, ${this.define('function', plain())});`;
  }
}

/**
 * Makes a program with at least the given features. `scripts` has the source for each file name,
 * of which only main.js is a real file, and `generators` has the names of the generator functions.
 */
export function generateProgram(random, features) {
  const program = new Program(random);
  const body = features.map((name) => FEATURES[name](program));
  const main = [
    'globalThis.run = { tick: 0 };',
    "const vm = require('node:vm');",
    "const sleep = require('node:timers/promises').setTimeout;",
    'let x = 0;',
    `exports.captured = () => [${program.names.join(', ')}];`,
    program.declarations,
    body,
    plain(),
  ];
  return {
    scripts: { 'main.js': main.flat(Infinity).join('\n'), ...program.scripts },
    generators: program.generators,
  };
}
