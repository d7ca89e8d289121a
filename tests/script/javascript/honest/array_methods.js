// Chains of array methods, on a secret list and on a public list of secrets.
const { secret, declassify } = require("cleave");

const salaries = secret([5200, 3100, 7800, 4500]);
const bonus = secret(250);

function summary() {
  const high = salaries.filter((salary) => salary > 4000).map((salary) => salary + bonus);
  const sorted = [...salaries].sort((a, b) => a - b);
  return declassify({ total: high.reduce((a, b) => a + b, 0), second: sorted[1], top: Math.max(...high) });
}

function each(factors) {
  const scaled = factors.map((factor) => factor * bonus);
  scaled.forEach((value, i) => console.log(i, declassify(value)));
  return scaled.length;
}

console.log(summary(), each([1, 2, 3]));
