// A built-in compares with the secret, which is only in its receiver.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

function guess() {
  const letters = ["x", key[0]];
  console.log(letters.includes("s")); // stops here
}

guess();
