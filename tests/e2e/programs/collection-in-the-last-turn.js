const { AsyncResource, createHook } = require('node:async_hooks');

require('node:v8').setFlagsFromString('--expose-gc');
const gc = require('node:vm').runInNewContext('gc');

createHook({ destroy: (id) => id === watched && console.log(Math.random()) }).enable();
const watched = new AsyncResource('example').asyncId();
setImmediate(gc);
