// A closure keeps the secret, and a timer calls it.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

function later() {
  const kept = key.slice(0, 4);
  return () => console.log(kept); // stops here
}

setTimeout(later(), 1);
