// What is declassified is a constant, but the secret decides whether it is.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

function tell() {
  let answer = "no";
  if (key < "m") answer = cleave.declassify("yes"); // stops here
  return answer;
}

console.log(tell());
