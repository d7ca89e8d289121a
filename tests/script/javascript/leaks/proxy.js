// A trap hands the secret to whoever reads a property.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

function run() {
  const anything = new Proxy({}, { get: () => key });
  console.log(anything.harmless); // stops here
}

run();
