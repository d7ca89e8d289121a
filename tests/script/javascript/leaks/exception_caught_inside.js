// A built-in throws for one secret, and trusted code turns that into a result.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

function isLow() {
  let answer = false;
  try {
    new Array(key.charCodeAt(0) - 100);
  } catch {
    answer = true; // for one secret
  }
  return answer; // stops here
}

console.log(isLow()); // stops here
