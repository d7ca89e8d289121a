// A regular expression remembers where it matched.
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

function position() {
  const pattern = /o/g;
  pattern.test(key);
  console.log(pattern.lastIndex); // stops here
}

position();
