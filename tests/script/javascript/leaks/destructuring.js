// The secret is taken apart by a pattern.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

function first({ text: [letter] }) {
  return letter;
}

console.log(first({ text: key })); // stops here
