// Inheritance of the older kind, from a constructor that makes a secret.
var cleave = require("cleave");

function Lock(code) {
  this.code = cleave.secret(code);
}
Lock.prototype.check = function (guess) {
  return cleave.declassify(guess === this.code);
};

function CountingLock(code) {
  Lock.call(this, code);
  this.tries = 0;
}
CountingLock.prototype = Object.create(Lock.prototype);
CountingLock.prototype.constructor = CountingLock;
CountingLock.prototype.check = function (guess) {
  this.tries++;
  return Lock.prototype.check.call(this, guess);
};

var HintingLock = function (code) {
  CountingLock.apply(this, arguments);
};
Object.setPrototypeOf(HintingLock.prototype, CountingLock.prototype);
HintingLock.prototype.hint = function (guess) {
  return cleave.declassify(guess < this.code ? "higher" : "lower");
};

var lock = new HintingLock(4);
console.log(lock.check(3), lock.hint(3), lock.check(4), lock.tries, lock instanceof Lock);
