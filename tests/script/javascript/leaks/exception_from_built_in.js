// A built-in throws for one secret, and the rehearsal cannot foresee it.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

function probe() {
  "x".repeat(key.charCodeAt(0) - 100); // stops here
}

probe(); // for one secret
console.log("high");
