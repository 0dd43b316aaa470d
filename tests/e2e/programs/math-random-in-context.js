const vm = require('node:vm');

for (let count = 0; count < 3; count++) {
  console.log(vm.runInNewContext('Math.random()'), Math.random());
}
