// The secret chooses between two constants.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

function bit() {
  if (key[0] === "s") return 1; // stops here
  return 0;
}

console.log(bit()); // stops here
