// The order of public values tells a bit.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

function order() {
  const sign = key.charCodeAt(0) - 100;
  const numbers = [1, 2, 3];
  numbers.sort((a, b) => sign * (a - b));
  console.log(numbers); // stops here
}

order();
