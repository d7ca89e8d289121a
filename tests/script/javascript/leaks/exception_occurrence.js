// Whether an error is thrown tells a bit.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

function check() {
  if (key.startsWith("s")) throw new Error("refused"); // stops here
}

check();
console.log("passed");
