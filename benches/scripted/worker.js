// Serves the cases of kernels.js, as programs/worker.h does those in C.

const { createInterface } = require("node:readline");
const { regression, pagerank, recursion, words, add, measure } = require("./kernels.js");

const BULK = new Float64Array(1 << 20);

function repeated(count, work) {
  let total = 0;
  for (let number = 0; number < count; number++) total += work(number);
  return total;
}

const CASES = {
  regression,
  pagerank,
  recursion,
  words,
  calls: (count) => repeated(count, add),
  bulk: (count) => repeated(count, () => measure(BULK)),
  copies: (count) => repeated(count, () => BULK.slice().length),
};

createInterface({ input: process.stdin }).on("line", (line) => {
  const [name, warmUp, count] = line.split(" ");
  if (Number(warmUp)) CASES[name](Number(warmUp));
  const start = performance.now();
  const checksum = CASES[name](Number(count));
  console.log(`${((performance.now() - start) * 1e6) / count} ${checksum}`);
});
