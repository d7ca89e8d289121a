const { secret, declassify } = require("cleave");
const numbers = require("./lib/numbers");

module.exports = class Vault {
  constructor(value) {
    this.value = secret(value);
  }

  scaled(factor) {
    return declassify(numbers.clamp(this.value * factor));
  }
};

if (require.main === module) console.log("this is not the script");
