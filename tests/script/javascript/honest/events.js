// Trusted functions are listeners and timers.
const { EventEmitter } = require("node:events");
const { secret, declassify } = require("cleave");

let total = secret(100);

function add(amount) {
  total += amount;
}

function report() {
  console.log("total:", declassify(total));
}

const orders = new EventEmitter();
orders.on("order", add);
orders.once("close", report);
orders.emit("order", 5);
setTimeout(() => {
  orders.emit("order", 7);
  orders.emit("close");
}, 1);
