// The secret is in a rejection that nothing handles.
const { secret } = require("cleave");
const word = secret(process.env.SECRET);

function start() {
  Promise.reject(new Error(`not ${word}`)); // stops here
}
if (process.argv[2]) start();
