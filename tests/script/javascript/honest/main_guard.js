#!/usr/bin/env node
// The script's own statements are under the usual guard.
const { secret, declassify } = require("cleave");

function average(values) {
  return values.reduce((a, b) => a + b) / values.length;
}

module.exports = { average };

if (require.main === module) {
  const input = "4,8,15,16,23,42".split(",").map(Number);
  const hidden = secret(input);
  const mean = declassify(average(hidden));
  setTimeout(() => console.log(mean, input.length), 0);
}
