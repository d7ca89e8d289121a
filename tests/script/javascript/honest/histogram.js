// Secrets choose which counters grow.
const { secret, declassify } = require("cleave");

const ages = secret([23, 35, 31, 47, 29, 52, 38]);

function histogram() {
  const counts = {};
  const decades = new Map();
  for (const age of ages) {
    const decade = Math.floor(age / 10);
    counts[decade] = (counts[decade] || 0) + 1;
    decades.set(decade, age);
  }
  return declassify([counts, decades]);
}

console.log(histogram());
