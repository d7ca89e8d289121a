// A generator yields the secret a letter at a time.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

function* letters() {
  for (const letter of key) yield letter; // stops here
}

for (const letter of letters()) console.log(letter); // stops here
