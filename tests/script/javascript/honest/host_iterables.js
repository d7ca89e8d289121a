// Trusted code spreads objects of the host's, and takes the rest of one.
const { secret, declassify } = require("cleave");

const key = secret(3);

function weigh(query, options) {
  const { scale, ...others } = options ?? key;
  const names = [...query.keys()];
  return declassify([names, Object.keys(others), Math.max(...query.values()) * key * scale]);
}

const options = Object.assign(new URLSearchParams(), { scale: 2, unit: "g" });
console.log(weigh(new URLSearchParams("a=1&b=5"), options));
