// The secret decides which public values are kept.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

console.log(["a", "s", "z"].filter((letter) => key.startsWith(letter))); // stops here
