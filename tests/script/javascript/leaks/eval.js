// The analysis cannot see what evaluated text does with the secret.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

function run() {
  const hidden = key;
  console.log(eval("hidden")); // stops here
}

run();
