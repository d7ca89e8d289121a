// A function that was never analyzed branches on the secret.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);
const isLate = new Function("text", "return text > 'm' ? 'late' : 'early'");

console.log(isLate(key)); // stops here
