// Top-level statements compute on secrets, with no function at all.
const { secret, declassify } = require("cleave");

const values = secret([2, 7, 1, 8]);
let best = -Infinity;
for (var i = 0; i < values.length; i++) {
  if (values[i] > best) best = values[i];
}
const { shown, count } = declassify({ shown: best, count: i });
process.stdout.write(`${shown} of ${count}\n`);
