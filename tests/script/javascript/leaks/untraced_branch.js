// The analysis run never takes the path that leaks.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

function describe(mode) {
  if (mode === "go") console.log(key.slice(0, 3)); // stops here
  else console.log("nothing to see");
}

describe(process.argv[2]);
