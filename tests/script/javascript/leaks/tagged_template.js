// The secret goes through a tag.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

const shout = (strings, value) => strings[0] + value.toUpperCase();

console.log(shout`key: ${key}`); // stops here
