// The secret is stored in an object of the host's.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

function publish() {
  process.env.COPY = key; // stops here
}

publish();
console.log(process.env.COPY);
