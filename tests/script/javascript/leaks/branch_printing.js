// The secret decides whether anything is printed.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

if (key < "m") {
  console.log("early"); // stops here
}
