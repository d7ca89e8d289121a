// Only public values are read, but the secret says which.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);
const WORDS = { a: "first", s: "second" };

console.log(WORDS[key[0]]); // stops here
