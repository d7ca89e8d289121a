// A library of the host's calls a function, and gets a part of the secret back.
const { EventEmitter } = require("node:events");
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);
const emitter = new EventEmitter();

function initial() {
  return key[0]; // stops here
}

emitter.on("ask", initial);
console.log(emitter.listeners("ask")[0]()); // stops here
