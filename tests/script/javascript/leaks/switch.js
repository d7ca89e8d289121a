// The secret chooses a case.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

function name() {
  let word = "other";
  switch (key[0]) {
    case "s":
      word = "fish";
      break;
    case "a":
      word = "bird";
  }
  console.log(word); // stops here
}

name();
