// Patterns that are globals, on secret text and on public text.
const { secret, declassify } = require("cleave");

const WORD = /[a-z]+/g;
const DIGITS = /^\d+$/;
const note = secret("meet at the old bridge");

function word(position) {
  if (!DIGITS.test(position)) return "not a number";
  return declassify(note.match(WORD)[position]);
}

console.log(word("3"), word("x"), word("0"));
