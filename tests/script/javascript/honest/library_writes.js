// Built-ins copy secrets into their arguments.
const crypto = require("node:crypto");
const { secret, declassify } = require("cleave");

const key = secret(Buffer.from("abc"));

function pad(size) {
  const block = Buffer.alloc(size);
  key.copy(block);
  const options = { rounds: 1 };
  Object.assign(options, { first: key[0] });
  const noise = new Uint8Array(4);
  crypto.getRandomValues(noise);
  const sum = block[0] > 50 ? block[1] + options.first : 0;
  return declassify([sum, noise[0] < 256 ? "byte" : "other", Math.random() < 1]);
}

console.log(pad(8));
