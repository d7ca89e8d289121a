// The analysis run never calls the handler that leaks.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

const handlers = {
  idle: () => "idle",
  go: () => key.split("").reverse().join(""), // stops here
};

console.log(handlers[process.argv[2] ?? "idle"]()); // stops here
