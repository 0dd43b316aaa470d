// The tests put this in node_modules. It makes its requests with none of its caller's code on the
// stack, as axios and supertest do.
const { EventEmitter } = require('node:events');
const http = require('node:http');

const get = (url, done) => http.get(url, (response) => response.resume().on('end', done));

exports.later = async (url) => {
  await null;
  await new Promise((done) => setTimeout(() => process.nextTick(get, url, done)));
};

exports.lazy = (url) => Object.assign(new EventEmitter(), { then: (done) => get(url, done) });

// A test runner does this with a request that its test returns.
exports.run = async (test) => {
  await null;
  await test();
};
