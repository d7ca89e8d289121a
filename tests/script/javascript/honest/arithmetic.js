// Operators of each kind, on secret numbers.
const { secret, declassify } = require("cleave");

const base = secret(37);

function compute(x) {
  let value = base * x + 2 ** 3;
  value -= base % 5;
  value <<= 1;
  value++;
  const mixed = (value ^ base) | (~base & 0xff);
  return declassify([value, -mixed, mixed > 10, typeof base, !base]);
}

for (const x of [1, 2, 30]) console.log(compute(x));
