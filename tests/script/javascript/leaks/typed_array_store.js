// One byte of the secret is stored in a typed array.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

function report() {
  const bytes = new Uint8Array(2);
  bytes[1] = key.charCodeAt(0);
  console.log(bytes.join()); // stops here
}

report();
