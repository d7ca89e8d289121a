// The secret is copied as a scope ends.
const { secret } = require("cleave");
const word = secret(process.env.SECRET);

function initial() {
  let seen = "";
  {
    using probe = { [Symbol.dispose]() { seen = word[0]; } };
  }
  return seen;
}
if (process.argv[2]) console.log(initial()); // stops here
