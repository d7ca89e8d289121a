// Trusted functions are asynchronous, and await the host and each other.
const { setTimeout: sleep } = require("node:timers/promises");
const { secret, declassify } = require("cleave");

const factor = secret(6);

async function scale(value) {
  await sleep(1);
  return value > factor ? value : value * factor;
}

async function total(values) {
  let sum = 0;
  for (const value of await Promise.all(values.map(scale))) sum += value;
  if (declassify(sum > 100)) throw new RangeError("too large");
  return declassify(sum);
}

async function main() {
  console.log(await total([1, 7]));
  await total([200]).catch((error) => console.log(error.message));
}

main();
