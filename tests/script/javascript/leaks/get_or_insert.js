// The secret decides whether a map grows.
const { secret } = require("cleave");
const word = secret(process.env.SECRET);

function size() {
  const seen = new Map([["s", 0]]);
  const value = seen.getOrInsert(word[0], 1);
  return seen.size;
}
if (process.argv[2]) console.log(size()); // stops here
