// The secret decides whether the right side runs.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

function run() {
  let hasRun = false;
  key[0] === "s" && (hasRun = true);
  console.log(hasRun); // stops here
}

run();
