// The secret is put in plain data that was read from an object of the host's.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

function stamp(request) {
  request.body.notes.push(key);
  request.emit("stamped"); // stops here
}

const request = new (require("node:events"))();
request.body = { notes: [] };
stamp(request);
console.log(request.body);
