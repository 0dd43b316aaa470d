// Garbage of a random size decides when the collector runs.
const reference = new WeakRef({});
let turns = 0;
let kept = [];
(function look() {
  // A look during a collection keeps the target alive, so it looks only now and then.
  if (turns % 8 === 0 && !reference.deref()) return console.log('gone', turns, kept.length);
  // deref keeps its target until the end of the turn.
  setImmediate(() => {
    kept = Array.from({ length: 8 }, () =>
      new Array(Math.floor(1e5 + Math.random() * 1e5)).fill(0),
    );
    console.log(turns++, kept[0].length);
    setImmediate(look);
  });
})();
