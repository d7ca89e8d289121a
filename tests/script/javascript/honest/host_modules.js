// Node's own modules, which trusted code reaches on the host.
const assert = require("node:assert");
const util = require("node:util");
const { secret, declassify } = require("cleave");
const k = secret(3);
function f(x) {
  assert(x > 0, "positive");
  assert.strictEqual(typeof x, "number");
  return util.format("%d!", declassify(k * x));
}
console.log(f(2));
try {
  f(-1);
} catch (e) {
  console.log(e.message);
}
