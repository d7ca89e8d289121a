// Trusted code changes plain data that it reads from an object of the host's.
const { secret, declassify } = require("cleave");

const key = secret(7);

const request = new (require("node:events"))();
request.body = { amount: 6, notes: [] };

async function stamp(request) {
  const { body } = request;
  request.body.notes.push("seen");
  await new Promise((resolve) => setTimeout(resolve, 1));
  body.tag = declassify(body.amount * key);
}

stamp(request).then(() => console.log(request.body));
