// Early returns that depend on the secret, in a function whose caller declassifies.
const { secret, declassify } = require("cleave");

const password = secret("correct horse");

function matches(guess) {
  if (guess.length !== password.length) return false;
  for (let i = 0; i < guess.length; i++) {
    if (guess[i] !== password[i]) return false;
  }
  return true;
}

function login(guess) {
  return declassify(matches(guess)) ? "welcome" : "refused";
}

for (const guess of ["", "correct house", "correct horse"]) console.log(login(guess));
