// Getters, setters and conversions of an object that holds a secret.
const { secret, declassify } = require("cleave");

const thermostat = {
  celsius: secret(20),
  get fahrenheit() {
    return this.celsius * 1.8 + 32;
  },
  set fahrenheit(value) {
    this.celsius = (value - 32) / 1.8;
  },
  toString() {
    return "a thermostat";
  },
};

function raise(degrees) {
  thermostat.fahrenheit += degrees;
  return `${thermostat} at ${declassify(thermostat.celsius)}`;
}

console.log(raise(9));
