// The secret is counted out.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

function count() {
  let turns = 0;
  while (turns < key.charCodeAt(0)) turns++;
  console.log(turns); // stops here
}

count();
