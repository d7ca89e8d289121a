// A public loop ends where the secret says.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

function search() {
  let last;
  outer: for (const letter of "abcdefghijklmnopqrstuvwxyz") {
    last = letter;
    for (const position of [0]) if (key[position] === letter) break outer;
  }
  console.log(last); // stops here
}

search();
