// The secret is in an error's message.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

function fail() {
  throw new Error(`bad key ${key}`); // stops here
}

try {
  fail();
} catch (error) {
  console.log(error.message); // stops here
}
