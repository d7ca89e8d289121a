// A subclass reaches its base through `super`.
const { secret, declassify } = require("cleave");

class Scaler {
  constructor(factor) {
    this.factor = secret(factor);
  }

  apply(x) {
    return x * this.factor;
  }
}

class Shifter extends Scaler {
  offset = 5;

  constructor(factor) {
    super(factor + 1);
  }

  apply(x) {
    return super.apply(x) + this.offset;
  }

  show(x) {
    return declassify(this.apply(x));
  }
}

const shifter = new Shifter(6);
console.log(shifter.show(2), shifter.show(10));
