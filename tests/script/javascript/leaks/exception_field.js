// The secret is in a field of an error that nothing catches.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

function fail() {
  const error = new RangeError("refused"); // stops here
  error.code = key;
  throw error;
}

setImmediate(fail);
