// The write that does not happen tells as much as the one that does.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

function copyBit() {
  let first = true;
  let second = true;
  if (key[0] === "s") first = false;
  if (first) second = false;
  console.log(second); // stops here
}

copyBit();
