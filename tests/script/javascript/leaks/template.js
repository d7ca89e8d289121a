// The secret is formatted.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

console.log(`key=${key}`.padEnd(30, ".")); // stops here
