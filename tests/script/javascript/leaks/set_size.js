// The size of a set tells whether the secret was already in it.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

function count() {
  const letters = new Set(["s"]);
  letters.add(key[0]);
  console.log(letters.size); // stops here
}

count();
