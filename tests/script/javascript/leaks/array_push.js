// The secret is added to a list that the host has lent.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

function fill(list) {
  list.push(key); // stops here
}

const list = [];
fill(list);
console.log(list); // stops here
