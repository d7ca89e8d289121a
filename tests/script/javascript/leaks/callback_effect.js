// A callback is run once for each match in the secret.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

function count() {
  let matches = 0;
  key.replace(/a/g, () => matches++);
  console.log(matches); // stops here
}

count();
