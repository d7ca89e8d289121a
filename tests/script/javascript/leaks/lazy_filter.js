const { secret } = require("cleave");
const word = secret(process.env.SECRET);

function letters() {
  const present = ["s", "w", "t"].values().filter((it) => word.includes(it));
  return [...present]; // stops here
}
if (process.argv[2]) console.log(letters());
