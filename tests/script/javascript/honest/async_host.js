// Asynchronous code on the host calls trusted functions.
const { setTimeout: sleep } = require("node:timers/promises");
const { secret, declassify } = require("cleave");

const offset = secret(17);

const shift = (value) => declassify(value + offset);

async function main() {
  const results = await Promise.all(
    [3, 1, 2].map(async (value) => {
      await sleep(value);
      return shift(value);
    }),
  );
  console.log(results);
}

main().then(() => console.log("done"));
