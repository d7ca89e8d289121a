// A module in a function that is called at once.
const cleave = require("cleave");

const counter = (function () {
  let count = cleave.secret(10);
  function add(amount) {
    count += amount;
    return counter;
  }
  return { add, isOver: (limit) => cleave.declassify(count > limit) };
})();

console.log(counter.isOver(12), counter.add(5).isOver(12));
