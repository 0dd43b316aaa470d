// Garbage of a random size decides when the collector runs.
const reference = new WeakRef({});
let turns = 0;
let kept = [];
(function look() {
  if (!reference.deref()) return console.log('gone', turns, kept.length);
  // deref keeps its target until the end of the turn.
  setImmediate(() => {
    kept = Array.from({ length: 8 }, () =>
      new Array(Math.floor(1e5 + Math.random() * 1e5)).fill(0),
    );
    console.log(turns++, kept[0].length);
    setImmediate(look);
  });
})();
