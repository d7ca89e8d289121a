// The type of a value tells a bit.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);
const values = { s: 1, a: "one" };

console.log(typeof values[key[0]]); // stops here
