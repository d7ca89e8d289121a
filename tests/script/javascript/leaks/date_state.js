// The secret is kept in the hidden state of a date.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

function stamp() {
  const date = new Date(0);
  date.setTime(key.charCodeAt(0));
  console.log(date.getTime()); // stops here
}

stamp();
