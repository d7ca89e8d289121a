// The secret goes through a promise.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

function announce() {
  Promise.resolve(key).then((value) => console.log(value)); // stops here
}

announce();
