const { secret, declassify } = require("cleave");

let state = 1;
const draw = (limit) => (state = (state * 48271) % 2147483647) % limit;
const letter = () => (draw(2) ? "aAbB"[draw(4)] : String.fromCharCode(32 + draw(95)));
const words = Array.from({ length: 2000 }, () => Array.from({ length: draw(4) }, letter).join(""));

function sorted(given) {
  return declassify(secret(given).sort((a, b) => a.localeCompare(b)));
}

console.log(sorted(words).join("\n"));
