// A getter hands out a private field.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

class Vault {
  #key;

  constructor(value) {
    this.#key = value;
  }

  get contents() {
    return this.#key; // stops here
  }
}

console.log(new Vault(key).contents); // stops here
