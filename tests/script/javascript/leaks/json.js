// The secret is serialized with what holds it.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

function dump() {
  const record = { id: 7, key };
  console.log(JSON.stringify(record)); // stops here
}

dump();
