// Random walks through generated programs, judged by a walk that only ever went forwards.
// REPRISE_SEED is the first program's seed, and REPRISE_WALKS is the number of programs.
import assert from 'node:assert/strict';
import { basename } from 'node:path';
import { describe, test } from 'node:test';
import { FEATURE_NAMES, generateProgram, randomFrom } from './support/programs.mjs';
import { recordSource } from './support/record.mjs';
import { serve } from './support/server.mjs';
import { IS_THOROUGH } from './support/thorough.mjs';
import {
  BACK,
  BACK_INTO,
  BACK_OUT,
  INTO,
  OUT,
  OVER,
  RESUME,
  REVERSE,
  attach,
  times,
} from './support/travel.mjs';

const FIRST_SEED = Number(process.env.REPRISE_SEED ?? 0);
const PROGRAMS = Number(process.env.REPRISE_WALKS ?? 4);
const LEGS = IS_THOROUGH ? 4 : 2;
const MOVES_IN_A_LEG = 14;
const SEEDS_FOR_ALL_FEATURES = 4;

const GO_TO = 'TimeTravel.goTo';
const FORWARDS = [INTO, OVER, OUT, RESUME];
const TWINS = { [BACK]: OVER, [BACK_INTO]: INTO };
const MOVES = [
  ...[OUT, RESUME, REVERSE],
  ...[INTO, OVER, BACK_INTO, BACK_OUT, GO_TO].flatMap((move) => times(2, move)),
  ...times(4, BACK),
];

// The names that are not in scope, or not yet, come out as null.
const VALUES = `Object.fromEntries(['run.tick', 'call', 'this.call', 'x', 'i', 'depth'].map((name) => {
  try {
    const value = eval(name);
    return [name, typeof value === 'number' ? value : null];
  } catch {
    return [name, null];
  }
}))`;

/** Consecutive seeds deal out one shuffled deck, so that a few programs have every feature. */
function featuresOf(seed) {
  return randomFrom(Math.floor(seed / SEEDS_FOR_ALL_FEATURES))
    .shuffle(FEATURE_NAMES)
    .filter((_, index) => index % SEEDS_FOR_ALL_FEATURES === seed % SEEDS_FOR_ALL_FEATURES);
}

/** The lines on which a breakpoint stays where it is put. */
function statementsOf({ scripts }) {
  return Object.entries(scripts).flatMap(([script, source]) =>
    source
      .split('\n')
      .map((text, index) => ({ script, line: index + 1, text: text.trim() }))
      .filter(({ text }) => /^(if|for|const) |=> \{$|^(?!var |\}).*;$/.test(text)),
  );
}

async function setBreakpoint(client, { script, line, every }) {
  const { breakpointId } = await client.send('Debugger.setBreakpointByUrl', {
    urlRegex: `(^|/)${script.replace('.', '\\.')}$`,
    lineNumber: line - 1,
    condition: every > 1 ? `run.tick % ${every} === 0` : undefined,
  });
  return breakpointId;
}

function frameOf(client, { functionName, location }) {
  const parsed = client.events.find(
    ({ method, params }) =>
      method === 'Debugger.scriptParsed' && params.scriptId === location.scriptId,
  );
  assert.ok(parsed, `script ${location.scriptId} is on the stack, but was not announced`);
  const { url } = parsed.params;
  return {
    name: functionName.replace(/^get /, ''),
    script: url.startsWith('node:') ? url : basename(url),
    line: location.lineNumber + 1,
    column: location.columnNumber + 1,
  };
}

/** All that is compared about a pause. */
async function look(client) {
  const stack = client.pause.callFrames.map((frame) => frameOf(client, frame));
  const [point, values] = await Promise.all([client.point(), client.evaluate(VALUES)]);
  return { point, stack, values };
}

const tickOf = ({ values }) => values['run.tick'] ?? 0;
const isInNode = ({ stack }) => stack[0].script.startsWith('node:');
const lineOf = ({ script, line }) => `${script}:${line}`;
const linesOf = (stack) => stack.map(lineOf).join(' ');

/** The number of the paused call: 0 for main.js itself, and null outside the generated functions. */
function callOf({ stack: [{ name, script }], values }) {
  if (/^f\d+$/.test(name)) return values['this.call'] ?? values.call;
  return script === 'main.js' ? 0 : null;
}

function show(pause) {
  const [top] = pause.stack;
  const call = callOf(pause) === null ? '' : ` call ${callOf(pause)}`;
  return `${lineOf(top)}:${top.column}${call} tick ${tickOf(pause)} (${pause.point})`;
}

/**
 * Steps into everything but Node's own code. A step at an await or a yield passes over all that
 * runs meanwhile, so every statement has a breakpoint too.
 */
async function walkForwards(client, program) {
  for (const line of statementsOf(program)) await setBreakpoint(client, line);
  const pauses = [];
  const lineStarts = new Set();
  for (let pause = await look(client); pause.point !== pauses.at(-1)?.point;) {
    if (pauses.length === 0 || client.pause.hitBreakpoints?.length) lineStarts.add(pause);
    pauses.push(pause);
    await client.move(isInNode(pause) ? RESUME : INTO);
    pause = await look(client);
  }
  return { pauses, lineStarts };
}

/** An answer that the oracle accepts. */
const exactly = (wanted) => ({ text: show(wanted), fits: ({ point }) => point === wanted.point });

/** Accepts the start of a statement, or a call in the middle of it, which is one tick later. */
const within = (wanted) => ({
  text: `the statement at ${show(wanted)}`,
  fits: (pause) =>
    lineOf(pause.stack[0]) === lineOf(wanted.stack[0]) &&
    callOf(pause) === callOf(wanted) &&
    [0, 1].includes(tickOf(pause) - tickOf(wanted)),
});

/** Says where moves may end. Pauses are known by their index in the forward walk. */
class Oracle {
  #seen;
  #hits = [];

  constructor(program, { pauses, lineStarts }) {
    Object.assign(this, { program, pauses, lineStarts });
    this.#seen = new Map(pauses.map((pause) => [pause.point, pause]));
  }

  setBreakpoints(breakpoints) {
    const isHit = (pause) =>
      this.lineStarts.has(pause) &&
      breakpoints.some(
        (breakpoint) =>
          lineOf(breakpoint) === lineOf(pause.stack[0]) &&
          (breakpoint.every === 1 ||
            (pause.values['run.tick'] !== null && tickOf(pause) % breakpoint.every === 0)),
      );
    this.#hits = this.pauses.flatMap((pause, index) => (isHit(pause) ? [index] : []));
  }

  indexOf({ point }) {
    return this.pauses.findIndex((pause) => pause.point === point);
  }

  /** However a point is reached, it looks the same. */
  checkState(pause) {
    if (!this.#seen.has(pause.point)) this.#seen.set(pause.point, pause);
    assert.deepEqual(pause, this.#seen.get(pause.point));
  }

  checkMove(move, from, to) {
    const forwards = FORWARDS.includes(move);
    const [early, late] = forwards ? [from, to] : [to, from];
    assert.ok(!this.#isBefore(late, early), 'it went the wrong way');
    const edge = this.pauses.at(forwards ? -1 : 0);
    assert.ok(to.point !== from.point || to.point === edge.point, 'it did not move');
    const passed = this.#hits
      .map((index) => this.pauses[index])
      .find((hit) => this.#isBefore(early, hit) && this.#isBefore(hit, late));
    assert.ok(!passed, passed && `it passed the breakpoint at ${show(passed)}`);

    const answers = this.indexOf(from) < 0 ? null : this.#answers(move, this.indexOf(from));
    if (answers && !answers.some(({ fits }) => fits(to))) {
      assert.fail(`expected ${answers.map(({ text }) => text).join(' or ')}`);
    }
  }

  /** False when it cannot be told, as for a pause off the forward walk in the same tick. */
  #isBefore(a, b) {
    const [first, second] = [this.indexOf(a), this.indexOf(b)];
    return first >= 0 && second >= 0 ? first < second : tickOf(a) < tickOf(b);
  }

  /** Null when there is no one fair answer. */
  #answers(move, here) {
    if (move === RESUME) return this.#forwardsTo(here, this.pauses.length - 1);
    if (move === REVERSE) return this.#backTo(here, 0);
    if (callOf(this.pauses[here]) === null) return null;
    if (move === INTO) return this.#into(here);
    if (move === OVER) return this.#over(here);
    if (move === BACK) return this.#back(here);
    if (move === BACK_INTO) return this.#backInto(here);
    return move === BACK_OUT ? this.#backOut(here) : null;
  }

  #forwardsTo(here, goal) {
    return [exactly(this.pauses[this.#hits.find((hit) => hit > here && hit < goal) ?? goal])];
  }

  #backTo(here, goal, answer = exactly) {
    const hit = this.#hits.findLast((hit) => hit > goal && hit < here);
    return [hit === undefined ? answer(this.pauses[goal]) : exactly(this.pauses[hit])];
  }

  #text(index) {
    const [{ script, line }] = this.pauses[index].stack;
    return this.program.scripts[script]?.split('\n')[line - 1] ?? '';
  }

  /** The pauses of the same call, without those that resuming makes in the middle of a yield*. */
  #stepsOfCall(here) {
    const call = callOf(this.pauses[here]);
    return this.pauses.flatMap((pause, index) =>
      callOf(pause) === call && (this.lineStarts.has(pause) || !/yield\*/.test(this.#text(index)))
        ? [index]
        : [],
    );
  }

  /** V8 pauses in a generator's heading when it is made, before any next(). */
  #isHeading(index) {
    return this.#text(index).startsWith('function*');
  }

  /** Whether one plain step leads from the pause at `index` to the next. */
  #isStraight(index) {
    const [from, to] = this.pauses.slice(index, index + 2);
    if (!to || callOf(from) === null || callOf(to) === null) return false;
    if (/await|yield/.test(this.#text(index)) || this.#isHeading(index)) return false;
    const [callee, caller] = [linesOf(to.stack.slice(1)), linesOf(from.stack)];
    return callOf(from) === callOf(to) || callee === caller;
  }

  #into(here) {
    return this.#isStraight(here) ? [exactly(this.pauses[here + 1])] : null;
  }

  #backInto(here) {
    return here > 0 && this.#isStraight(here - 1) ? [exactly(this.pauses[here - 1])] : null;
  }

  #over(here) {
    if (/yield\*/.test(this.#text(here)) || this.#isHeading(here)) return null;
    const next = this.#stepsOfCall(here).find((index) => index > here);
    return next === undefined ? null : this.#forwardsTo(here, next);
  }

  #back(here) {
    const steps = this.#stepsOfCall(here);
    if (!steps.includes(here)) return null;
    const previous = steps.findLast((index) => index < here);
    if (previous === undefined) return this.#backOut(here);
    const answers = this.#backTo(here, previous);
    return this.#isHeading(previous) ? [...answers, ...this.#backOut(here)] : answers;
  }

  #backOut(here) {
    const pause = this.pauses[here];
    const call = callOf(pause);
    if (call === 0) return this.#backTo(here, 0);
    if (this.program.generators.has(pause.stack[0].name)) return this.#backToResumer(here);
    const origin = this.pauses.findLastIndex(
      (other) => tickOf(other) < call && this.lineStarts.has(other),
    );
    return this.#backTo(here, origin, within);
  }

  #backToResumer(here, depth = 1) {
    const caller = lineOf(this.pauses[here].stack[depth]);
    const resumer = this.pauses.findLastIndex(
      (pause, index) =>
        index < here && this.lineStarts.has(pause) && lineOf(pause.stack[0]) === caller,
    );
    const answers = this.#backTo(here, resumer, within);
    // A yield* that is itself resumed has no place to pause, so the next() outside it is fair too.
    const isDelegated = /yield\*/.test(this.#text(resumer));
    return isDelegated ? [...answers, ...this.#backToResumer(here, depth + 1)] : answers;
  }
}

/** Goes to a random pause and makes random moves from there, noting each in `log`. */
async function walkLeg(client, oracle, random, log) {
  const goals = oracle.pauses.filter((pause) => !isInNode(pause));
  // The forward steps that backward ones could still undo, latest last.
  let undoable = [];
  let from, last;
  for (let count = 0; count < MOVES_IN_A_LEG; count++) {
    const isLost = !from || (isInNode(from) && random.below(2));
    const move = isLost ? GO_TO : random.pick(MOVES);
    const goal = move === GO_TO ? random.pick(goals) : undefined;
    log.push(goal ? `${move} ${goal.point}` : move);
    await client.move(move, goal && { point: goal.point });
    const to = await look(client);
    log.push(`${log.pop()} -> ${show(to)}`);

    oracle.checkState(to);
    const step = undoable.at(-1);
    const isTwin = step && step.move === TWINS[move];
    if (goal) assert.equal(to.point, goal.point);
    else if (isTwin && last === step.move) assert.equal(to.point, step.point, 'it did not undo');
    else if (!isTwin || to.point !== step.point) oracle.checkMove(move, from, to);

    if (isTwin && to.point === step.point) undoable.pop();
    else if (![INTO, OVER].includes(move)) undoable = [];
    else if (to.point !== from.point) undoable.push({ move, point: from.point });
    last = to.point === from?.point ? undefined : move;
    from = to;
  }
}

function listing({ scripts }) {
  return Object.entries(scripts).flatMap(([script, source]) => [
    `${script}:`,
    ...source.split('\n').map((text, index) => `${String(index + 1).padStart(4)}  ${text}`),
  ]);
}

async function walk(t, seed) {
  const random = randomFrom(seed);
  const program = generateProgram(random, featuresOf(seed));
  const source = program.scripts['main.js'];
  const faults = [];
  const noting = async (log, work) => {
    try {
      return await work();
    } catch (error) {
      faults.push('', ...log, `FAULT: ${error.message}`);
    }
  };

  await noting(['before the random moves'], async () => {
    const { file, status, stderr } = await recordSource(t, source);
    assert.equal(status, 0, stderr);
    const open = async () => attach(t, (await serve(t, file, ['--at', 'start'])).url, source);
    const oracle = new Oracle(program, await walkForwards(await open(), program));

    // Another server, which cannot answer from what it remembers of the forward walk.
    const client = await open();
    for (let leg = 0; leg < LEGS; leg++) {
      // Each leg has its own choices, so that a fault in one does not change the next.
      const choices = randomFrom(random.below(2 ** 32));
      const breakpoints = choices
        .shuffle(statementsOf(program))
        .slice(0, leg % 2 ? 2 + choices.below(4) : 0)
        .map((line) => ({ ...line, every: choices.pick([1, 1, 2, 3]) }));
      const ids = await Promise.all(breakpoints.map((line) => setBreakpoint(client, line)));
      oracle.setBreakpoints(breakpoints);
      const log = breakpoints.map((at) => `break at ${lineOf(at)} if tick % ${at.every} is 0`);
      await noting(log, () => walkLeg(client, oracle, choices, log));
      for (const breakpointId of ids) {
        await client.send('Debugger.removeBreakpoint', { breakpointId });
      }
    }
  });

  if (faults.length > 0) {
    const again = `REPRISE_SEED=${seed} REPRISE_WALKS=1`;
    assert.fail([again, ...listing(program), ...faults].join('\n'));
  }
}

describe('random walks agree with a forward walk', { concurrency: 2 }, () => {
  for (let seed = FIRST_SEED; seed < FIRST_SEED + PROGRAMS; seed++) {
    test(`seed ${seed}: ${featuresOf(seed).join(', ')}`, (t) => walk(t, seed));
  }
});
