// A map is asked whether it has the secret.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);
const known = new Map([["s", true]]);

console.log(known.has(key[0])); // stops here
