// The secret decides whether a default is taken.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

function run() {
  let misses = 0;
  const found = key.match(/^s/) ?? ++misses;
  console.log(misses); // stops here
  return found;
}

run();
