// The secret is encoded, and encoded again.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

console.log(encodeURIComponent(Buffer.from(key).toString("base64"))); // stops here
