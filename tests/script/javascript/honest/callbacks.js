// Trusted code calls the host back, and is called again from there.
const { secret, declassify } = require("cleave");

const weights = secret([3, 1, 4, 1, 5]);

const weightAt = (i) => declassify(weights[i]);

function visit(count, visitor) {
  for (let i = 0; i < count; i++) visitor(i, declassify(weights[i] > 2));
}

visit(5, (i, isHeavy) => process.stdout.write(`${i}: ${isHeavy ? weightAt(i) : "light"}\n`));
