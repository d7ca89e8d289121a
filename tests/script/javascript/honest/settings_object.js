// One object holds both settings and a key.
const cleave = require("cleave");
const config = { port: 80, key: cleave.secret("abc"), name: "svc" };
function sign(x) {
  return cleave.declassify(config.key.length + x);
}
console.log(config.port, config.name, sign(1));
const results = [];
for (const x of [1, 2]) results.push(cleave.declassify(config.key.length * x));
console.log(results);
setTimeout(() => console.log(results.length));
