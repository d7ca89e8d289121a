// JSON goes into secrets and comes out of them.
const { secret, declassify } = require("cleave");

const record = secret(JSON.parse('{"name": "Ada", "scores": [7, 9], "nested": {"ok": true}}'));

function update(text) {
  const merged = { ...record, ...JSON.parse(text) };
  return declassify(JSON.stringify(merged, null, 1));
}

console.log(update('{"name": "Grace"}'));
try {
  update("{");
} catch (error) {
  console.log(error instanceof SyntaxError);
}
