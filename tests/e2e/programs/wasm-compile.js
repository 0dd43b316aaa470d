// (func (export "f") (param i32) (result i32) local.get 0)
const bytes = Buffer.from(
  '0061736d01000000' + '01060160017f017f' + '03020100' + '07050101660000' + '0a0601040020000b',
  'hex',
);

let turns = 0;
let immediate;
(function spin() {
  turns++;
  immediate = setImmediate(spin);
})();

WebAssembly.compile(bytes).then((module) => {
  clearImmediate(immediate);
  console.log(turns, new WebAssembly.Instance(module).exports.f(Math.random() * 2 ** 30));
});
