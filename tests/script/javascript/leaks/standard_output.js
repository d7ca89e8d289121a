// The secret is written to a stream of the host's.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

process.stdout.write(key.toUpperCase()); // stops here
