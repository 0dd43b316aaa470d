// From a value back to the statement that wrote it.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { recordProject } from './support/record.mjs';
import { serve } from './support/server.mjs';
import { IS_THOROUGH } from './support/thorough.mjs';
import { attach, debugReplay } from './support/travel.mjs';

// It allocates enough for objects to move, and runs long enough to be optimised.
const CHURN = `function churn() {
  const kept = [];
  for (let i = 0; i < 3e4; i++) kept[i % 5000] = { i, text: 'a' + i };
}`;

const PLACES = `${CHURN}
const mark = Symbol('mark');
let captured = 1;
const bump = () => {
  captured += 0.5; // captured
};
class Account {
  #balance = 0;
  pay(amount) {
    this.#balance += amount; // private
  }
  show() {
    return this.#balance; // show
  }
}
function spoil(target) {
  target.name = null; // name
}
function recount(target, price) {
  target.total = 0;
  target.total += price; // undone
}
function main(parameter) {
  const order = { total: 450 };
  const user = { name: 'Ada', age: 36.5, busy: false }; // literal
  const list = [1, 2, 3];
  const reals = [0.5, 1.5];
  const sparse = [];
  const bytes = new Uint16Array(4);
  const key = {};
  const map = new Map([['kept', 1]]); // map
  const set = new Set();
  const table = { gone: 1, stays: 2 };
  const account = new Account();
  let local = 1;
  SOON
  spoil(user);
  spoil({ name: 'another' });
  user.age += 1; // age
  user[mark] = 1; // symbol
  user.busy = true;
  spoil({});
  user.busy = false; // busy
  list[1] = 7; // element
  list.push(8); // push
  reals[1] = 2.5; // real
  sparse[1e6] = 1; // sparse
  bytes[2] = 513; // bytes
  bytes[3] = 1;
  map.set('te' + 'xt'.repeat(user.age > 0), 2); // text
  map.set(key, 3); // object
  map.set(4, 4); // number
  for (let i = 10; i < 99; i++) map.set(i, i); // size
  set.add(key); // set
  delete table.gone; // delete
  table.stays = 3; // dictionary
  globalThis.everywhere = 1; // global
  bump();
  account.pay(5);
  local = 2;
  user.name = null;
  for (let i = 0; i <= 2e4; i++) recount(i < 2e4 ? { ...order } : order, 450);
  local = 0;
  local = 2; // local
  LATER
  account.show();
  const other = user;
  return [other, list, reals, sparse, bytes, map, set, table, local, parameter, key, captured, order]; // end
}
main(1); // call
`;

const WRITERS = {
  'other.name': 'name',
  'other?.["age"]': 'age',
  'other[mark]': 'symbol',
  'other.busy': 'busy',
  'order.total': 'undone',
  'list[1]': 'element',
  'list.length': 'push',
  'reals[1]': 'real',
  'sparse[1e6]': 'sparse',
  'bytes[2]': 'bytes',
  'map.get("text")': 'text',
  'map.get(key)': 'object',
  'map.get(4)': 'number',
  'map.get("kept")': 'map',
  'map.size': 'size',
  'set.has(key)': 'set',
  'table.gone': 'delete',
  'table.stays': 'dictionary',
  everywhere: 'global',
  captured: 'captured',
  local: 'local',
  parameter: 'call',
};

const lastChange = (client, expression) => client.move('TimeTravel.lastChange', { expression });

async function writersOf(client, expressions) {
  const point = await client.point();
  const writers = {};
  for (const expression of expressions) {
    await client.move('TimeTravel.goTo', { point });
    await lastChange(client, expression);
    writers[expression] = client.where();
  }
  return writers;
}

describe('lastChange', { concurrency: 2 }, () => {
  // How a place is watched does not depend on how far back its write is.
  const some = IS_THOROUGH
    ? WRITERS
    : Object.fromEntries(Object.entries(WRITERS).filter((_, index) => index % 4 === 0));
  for (const [when, work, writers] of [
    ['just before', '', WRITERS],
    ['long before', 'churn();', some],
  ]) {
    test(`finds a write ${when}, to any kind of place`, async (t) => {
      const client = await debugReplay(t, PLACES.replace(/SOON|LATER/g, work));
      await client.runTo('show');
      assert.deepEqual(await writersOf(client, ['this.#balance']), { 'this.#balance': 'private' });
      await client.runTo('end');
      assert.deepEqual(await writersOf(client, Object.keys(writers)), writers);
    });
  }

  test('pauses just before the write, and goes on to where the object was made', async (t) => {
    const client = await debugReplay(t, PLACES.replace(/SOON|LATER/g, 'churn();'));
    await client.runTo('end');
    await client.typeMove(`$lastChange('other["name"]')`);
    assert.deepEqual([client.where(), await client.evaluate('target.name')], ['name', 'Ada']);
    await lastChange(client, 'target.name');
    assert.equal(client.where(), 'literal');
  });

  test('follows a variable of one call across its awaits', async (t) => {
    const client = await debugReplay(
      t,
      `const slowly = async (value) => value;
      async function total(name, items) {
        let sum = 0;
        for (const item of items) {
          const valid = item > 0; // valid
          sum += await slowly(item); // add
          if (!valid) throw new Error(); // check
        }
        await null;
        return sum; // end
      }
      total('a', [1, 2]);
      total('b', [3, 4, 5]);`,
    );
    await client.runTo('end', 'name === "a"');
    await lastChange(client, 'sum');
    assert.deepEqual([client.where(), await client.evaluate('[name, sum]')], ['add', ['a', 1]]);
    await client.runTo('check', 'item === 5');
    await lastChange(client, 'valid');
    assert.deepEqual([client.where(), await client.evaluate('item')], ['valid', 5]);
  });

  test("follows a module's export, and a variable of a caller", async (t) => {
    const source = `export let level = 0;
      function raise() {
        level++; // raise
      }
      function look() {
        return level; // look
      }
      function main() {
        let mine = 1;
        mine = 2; // mine
        raise();
        look();
      }
      main();`;
    const fill = (folder) => {
      writeFileSync(join(folder, 'package.json'), '{"type": "module"}');
      writeFileSync(join(folder, 'main.js'), source);
    };
    const { file } = await recordProject(t, fill, ['node', 'main.js']);
    const client = await attach(t, (await serve(t, file)).url, source);
    await client.runTo('look');
    assert.deepEqual(await writersOf(client, ['level']), { level: 'raise' });
    await client.runTo('look');
    const { callFrameId } = client.pause.callFrames[1];
    await client.move('TimeTravel.lastChange', { expression: 'mine', callFrameId });
    assert.equal(client.where(), 'mine');
  });

  test('says why it cannot, and stays', async (t) => {
    const client = await debugReplay(
      t,
      `const clock = { get now() { return 1; } };
      console.log(clock.now); // print`,
    );
    await client.runTo('print');
    const point = await client.point();
    for (const [expression, reason] of [
      ['clock.now', /getter/],
      ['process.env.HOME', /native code/],
      ['nobody', /nobody is not defined/],
      ['nobody.home', /ReferenceError/],
      ['clock.now + 1', /names no place/],
      ['clock.now.more', /not an object/],
      ['clock.get(1)', /not a Map/],
      ['clock[}]', /names no place|not an expression/],
      ['', /needs an expression/],
    ]) {
      await assert.rejects(client.send('TimeTravel.lastChange', { expression }), reason);
    }
    await lastChange(client, 'Math.PI');
    assert.match(client.server.command.stderr, /Math\.PI has not changed/);
    assert.equal(await client.point(), point);
  });
});
