// It stops for one secret.
const { secret } = require("cleave");
const word = secret(process.env.SECRET);

async function check() {
  if (word.startsWith("s")) throw new Error("wrong"); // stops here
}
function start() {
  check();
}
if (process.argv[2]) start();
