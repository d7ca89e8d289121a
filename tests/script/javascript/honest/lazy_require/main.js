// Trusted code is the first to require a module, and a step changes another module's list.
const { secret, declassify } = require("cleave");
const log = require("./log");

const key = secret(4);

function run() {
  const { square } = require("./square");
  return declassify(square(key)) + log.lines.length;
}

log.lines.push("one");
console.log(run());
log.lines.push("two");
console.log(run());
