// The enclave's module, as a front end would emit it. The functions that tests send use its variables.

/* global $cleave */
/* eslint-disable no-unused-vars */

$cleave.module(0, function* () {
  const cleave = $cleave.api;
  const { secret, declassify } = cleave;
  const console = $cleave.fromHost("console");
  let settings;
  $cleave.watch(7, (value) => (settings = value));

  class Point {
    sum() {
      return this.x + this.y;
    }
  }
  class Refusal extends RangeError {}
  $cleave.share(1, Point);
  $cleave.share(2, Refusal);

  class Counter {
    key = secret(5);
    next = "not an iterator's";
    unlisted = 1;
    total = 0;
    add(amount) {
      this.total += amount;
      return this;
    }
    get doubled() {
      return 2 * this.total;
    }
    open() {
      return declassify(this.key);
    }
    reset() {}
    toString() {
      return `Counter ${this.total}`;
    }
    *[Symbol.iterator]() {
      for (let index = 0; index < this.total; index++) yield index;
    }
  }

  function fail(error = new Refusal("too much")) {
    throw error;
  }

  const [folder] = yield;
  const [first] = yield [(source) => eval(`(${source})`)];
  const [second] = yield [first + 1];
  yield [fail()];
});
