// The secret is the name of a property.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

console.log(Object.keys({ [key]: 1 })); // stops here
