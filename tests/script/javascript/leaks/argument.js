// The secret is an argument of a function that belongs to the host.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

function send(write) {
  write(key); // stops here
}

send(process.stdout.write.bind(process.stdout)); // stops here
