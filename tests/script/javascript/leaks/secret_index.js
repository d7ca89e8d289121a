// Only public values are stored, but the secret says where.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

function report() {
  const marks = [0, 0, 0, 0];
  marks[key.charCodeAt(0) % 4] = 1;
  console.log(marks); // stops here
}

report();
