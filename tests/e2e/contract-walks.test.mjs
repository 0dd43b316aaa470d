// Seeded random walks through the ledger's maze, judged by a walk that only ever went forwards.
// REPRISE_SEED is the first walk's seed, and REPRISE_WALKS is the number of walks.
import assert from 'node:assert/strict';
import { contract } from './support/contract.mjs';
import { randomFrom } from './support/programs.mjs';
import { BACK, BACK_INTO, BACK_OUT, INTO, OUT, OVER, RESUME, REVERSE } from './support/travel.mjs';

const FIRST_SEED = Number(process.env.REPRISE_SEED ?? 0);
const WALKS = Number(process.env.REPRISE_WALKS ?? 3);
const MOVES_IN_A_WALK = 20;

const GO_TO = 'TimeTravel.goTo';
const FORWARDS = [INTO, OVER, OUT, RESUME];
const MOVES = [...FORWARDS, BACK, BACK, BACK_INTO, BACK_INTO, BACK_OUT, REVERSE, GO_TO];
const INVERSES = { [INTO]: BACK_INTO, [OVER]: BACK };

const isSame = (a, b) => a.tick === b.tick && a.stack.join() === b.stack.join();

async function look(client) {
  const [point, tick] = await Promise.all([client.point(), client.evaluate('tick')]);
  return { point, tick, stack: client.stack() };
}

/**
 * Steps into everything from the maze's start to its end. Some runtimes pause again on the line of
 * a call when that returns, which `resumes` marks. A breakpoint is hit at the `firstOfLine`.
 */
async function walkForwards(client) {
  await client.runTo('mazeStart');
  const pauses = [];
  for (;;) {
    const pause = await look(client);
    const depth = pause.stack.length;
    const before = pauses.findLast((other) => other.depth <= depth);
    const firstOfLine = before?.depth !== depth || before.stack[0] !== pause.stack[0];
    pauses.push({
      ...pause,
      depth,
      firstOfLine,
      resumes: !firstOfLine && before !== pauses.at(-1),
    });
    if (client.where() === 'mazeEnd') return pauses;
    assert.ok(pauses.length < 500, 'the forward walk does not end');
    await client.move(INTO);
  }
}

/** The index of the pause that a move from the one at `here` ends at, or -1 outside the maze. */
function expectedEnd(pauses, here, move, isHit) {
  const { depth } = pauses[here];
  const ends = {
    [INTO]: () => true,
    [OVER]: (pause) => pause.depth < depth || (pause.depth === depth && !pause.resumes),
    [OUT]: (pause) => pause.depth < depth,
    [RESUME]: () => false,
    [BACK_INTO]: (pause) => !pause.resumes,
    [BACK]: (pause) => pause.depth <= depth && !pause.resumes,
    [BACK_OUT]: (pause) => pause.depth < depth,
    [REVERSE]: () => false,
  }[move];
  const stops = (pause) => isHit(pause) || ends(pause);
  return FORWARDS.includes(move)
    ? pauses.findIndex((pause, index) => index > here && stops(pause))
    : pauses.findLastIndex((pause, index) => index < here && stops(pause));
}

async function walkRandomly(client, pauses, seed) {
  const random = randomFrom(seed);
  const mark = random.pick(['descend', 'ascend', 'turn']);
  const every = 1 + random.below(3);
  const breakpoint = await client.breakAt(mark, { condition: `tick % ${every} == 0` });
  const isHit = ({ stack, tick, firstOfLine }) =>
    firstOfLine && stack[0] === mark && tick % every === 0;
  const log = [`REPRISE_SEED=${seed} REPRISE_WALKS=1: break at ${mark} if tick % ${every} is 0`];

  let here = -1;
  let undoable = []; // the forward steps that backward ones may still undo, the latest last
  for (let count = 0; count < MOVES_IN_A_WALK; count++) {
    const move = here < 0 ? GO_TO : random.pick(MOVES);
    let goal =
      move === GO_TO ? random.below(pauses.length) : expectedEnd(pauses, here, move, isHit);
    if (goal < 0) continue;
    await client.move(move, move === GO_TO ? { point: pauses[goal].point } : {});
    const found = await look(client);
    log.push(`${move} -> ${JSON.stringify(found)}`);

    const step = undoable.at(-1);
    if (step && INVERSES[step.move] === move && isSame(found, pauses[step.from])) {
      goal = undoable.pop().from;
    } else {
      undoable = INVERSES[move] ? [...undoable, { move, from: here }] : [];
    }
    const story = [...log, `expected ${JSON.stringify(pauses[goal])}`].join('\n');
    assert.ok(isSame(found, pauses[goal]), story);
    if (move === GO_TO) assert.equal(found.point, pauses[goal].point, story);

    // A step back to a caller may end in the middle of its statement, which no forward step does.
    const isInCaller = !FORWARDS.includes(move) && pauses[goal].depth < pauses[here]?.depth;
    here = isInCaller && found.point !== pauses[goal].point ? -1 : goal;
  }
  await breakpoint.remove();
}

contract('random walks agree with a forward walk', async (t, runtime) => {
  const pauses = await walkForwards(await runtime.debug(t));
  assert.equal(new Set(pauses.map(({ point }) => point)).size, pauses.length);
  assert.ok(pauses.some(({ stack }) => stack[0] === 'ascend'));

  // Another server cannot answer from what it remembers of the forward walk.
  const client = await runtime.debug(t);
  for (let seed = FIRST_SEED; seed < FIRST_SEED + WALKS; seed++) {
    await walkRandomly(client, pauses, seed);
  }
});
