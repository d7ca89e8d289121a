// The secret is left on a built-in prototype, for other code to find.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

function stashAndFind() {
  Array.prototype.stash = key;
  console.log([].stash); // stops here
}

stashAndFind();
