// Work for an enclave. Each function does `count` rounds on secrets, and returns a checksum.

const cleave = require("cleave");

const SIZE = 400;

const nextRandom = (state) => (state * 48271) % 2147483647;

function numbers(state, count) {
  return Array.from({ length: count }, () => (state = nextRandom(state)));
}

const seed = cleave.secret(nextRandom(7));

function regression(count) {
  const points = Array.from({ length: SIZE }, (_, i) => [i / SIZE, (3 * i) / SIZE + (i % 7)]);
  const model = cleave.secret(new Array(2).fill(0));
  for (let round = 0; round < count; round++) {
    let slope = 0;
    let height = 0;
    for (const [x, y] of points) {
      const error = model[0] * x + model[1] - y;
      slope += error * x;
      height += error;
    }
    model[0] -= slope / SIZE / 10;
    model[1] -= height / SIZE / 10;
  }
  return cleave.declassify(Math.floor(Math.abs(model[0]) * 1e6));
}

function pagerank(count) {
  const targets = Uint32Array.from({ length: 4 * SIZE }, (_, i) => (i * i) % SIZE);
  let ranks = cleave.secret(new Float64Array(SIZE).fill(1 / SIZE));
  for (let round = 0; round < count; round++) {
    const next = new Float64Array(SIZE).fill(0.15 / SIZE);
    for (let i = 0; i < targets.length; i++) next[targets[i]] += (0.85 * ranks[i % SIZE]) / 4;
    ranks = next;
  }
  return cleave.declassify(Math.floor(Math.max(...ranks) * 1e9));
}

const fibonacci = (n) => (n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2));

function recursion(count) {
  let total = 0;
  for (let round = 0; round < count; round++) total += fibonacci(15 + (seed % 2));
  return cleave.declassify(total);
}

function words(count) {
  let total = 0;
  for (let round = 0; round < count; round++) {
    const counts = new Map();
    const text = numbers(seed + round, SIZE).map((number) => `w${number % 97}`);
    for (const word of text.join(" ").split(" ")) counts.set(word, (counts.get(word) ?? 0) + 1);
    total += JSON.stringify([...counts].sort((a, b) => b[1] - a[1])).length;
  }
  return cleave.declassify(total);
}

function add(number) {
  return cleave.declassify(number + seed);
}

function measure(data) {
  return cleave.declassify(data.length + seed);
}

module.exports = { regression, pagerank, recursion, words, add, measure };
