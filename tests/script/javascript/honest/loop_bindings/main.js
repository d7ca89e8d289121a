// Each turn of a loop has its own bindings after `continue`, in a package as in the script.
const { secret, declassify } = require("cleave");
const turns = require("turns");

const count = secret(3);

function own() {
  const readers = [];
  for (let i = 0; i < 3; i++) {
    readers.push(() => i * count);
    if (i < 2) continue;
  }
  return declassify([readers.map((read) => read()), turns(count)]);
}

console.log(JSON.stringify(own()));
