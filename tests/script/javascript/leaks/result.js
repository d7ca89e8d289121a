// A function returns the secret to the host.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

function reveal() {
  return key; // stops here
}

console.log(reveal()); // stops here
