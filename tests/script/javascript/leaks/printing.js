// The secret is printed.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

console.log("the key is", key); // stops here
