// The secret is deep inside what is printed.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

function show() {
  const settings = { users: [{ name: "ada", keys: new Map([["main", key]]) }] };
  console.dir(settings, { depth: 5 }); // stops here
}

show();
