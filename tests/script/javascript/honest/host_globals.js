// Trusted code reads globals that the host changes.
const path = require("node:path");
const { secret, declassify } = require("cleave");

const price = secret(40);
const settings = { discount: 0 };
let rate = 1;

const quote = () => declassify(price * rate - settings.discount);

function changeRate(next) {
  rate = next;
}

function origin() {
  return path.basename(__filename) + declassify(price > 0);
}

console.log(quote());
changeRate(2);
console.log(quote());
settings.discount = 5;
console.log(quote(), origin());
