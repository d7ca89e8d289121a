// The secret decides what an iterator gives, after the call that made it.
const { secret } = require("cleave");
const word = secret(process.env.SECRET);

function letters() {
  const present = ["s", "w", "t"].values().filter((it) => word.includes(it));
  return [...present];
}
if (process.argv[2]) console.log(letters()); // stops here
