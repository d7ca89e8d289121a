// The secret decides whether a chain gets as far as its arguments.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

function run() {
  let calls = 0;
  key.match(/^s/)?.at(calls++);
  console.log(calls); // stops here
}

run(); // for one secret
