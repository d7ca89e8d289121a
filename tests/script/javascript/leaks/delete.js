// The secret chooses which property goes.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

function remaining() {
  const letters = { a: 1, s: 2 };
  delete letters[key[0]];
  console.log(Object.keys(letters)); // stops here
}

remaining();
