// A conversion calls a method that returns the secret.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

const label = {
  toString() {
    return key; // stops here
  },
};

console.log("label: " + label); // stops here
