// A built-in copies the secret from one object to another.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

function copy() {
  const target = {};
  Object.assign(target, { value: key });
  console.log(target.value); // stops here
}

copy();
