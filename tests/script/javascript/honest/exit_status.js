// An uncaught error ends the script with the usual status.
const { secret, declassify } = require("cleave");

const limit = secret(10);

function check(value) {
  if (declassify(value > limit)) throw new RangeError("over the limit");
  console.log(value, "is fine");
}

check(3);
check(30);
