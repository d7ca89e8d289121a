// The secret is the name of a property that the host is asked for.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

function ask() {
  process.env[key] = "asked"; // stops here
}

ask();
console.log(Object.keys(process.env).filter((name) => process.env[name] === "asked"));
