// The secret is copied into a buffer that the host has lent.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

function fill(buffer) {
  Buffer.from(key).copy(buffer); // stops here
}

const buffer = Buffer.alloc(4);
fill(buffer); // stops here
console.log(buffer);
