// The number of arguments tells a bit.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

const count = (...values) => values.length;

console.log(count(...key.split("w"))); // stops here
