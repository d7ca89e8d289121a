// The secret is decoded into public bytes.
const { secret } = require("cleave");
const word = secret(process.env.SECRET);

function tail() {
  const bytes = new Uint8Array(2);
  const { written } = bytes.setFromHex(word.slice(-4));
  return bytes;
}
if (process.argv[2]) console.log(tail()); // stops here
