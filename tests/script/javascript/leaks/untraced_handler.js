// The analysis run never fails, so it never reaches the handler that leaks.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

function work(mode) {
  try {
    if (mode) throw new Error("unexpected");
  } catch (error) {
    console.error(error.message, "with", key); // stops here
    console.log(key.length, key[0]);
  }
}

work(process.argv[2]);
