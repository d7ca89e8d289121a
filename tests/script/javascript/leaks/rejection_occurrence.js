// An operator rejects a promise that nothing handles, for one secret.
const { secret } = require("cleave");
const word = secret(process.env.SECRET);

function start() {
  const text = word.startsWith("s") ? word : "0";
  Promise.try(() => BigInt(text)); // stops here
}
if (process.argv[2]) start();
