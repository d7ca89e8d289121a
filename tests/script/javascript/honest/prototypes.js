// A constructor function and its prototype.
var cleave = require("cleave");

function Counter(start) {
  this.count = cleave.secret(start);
}

Counter.prototype.add = function () {
  for (var i = 0; i < arguments.length; i++) this.count += arguments[i];
};

Counter.prototype.isEven = function () {
  return cleave.declassify(this.count % 2 === 0);
};

var counter = new Counter(3);
counter.add(1, 2);
console.log(counter.isEven());
counter.add(5);
console.log(counter.isEven());
