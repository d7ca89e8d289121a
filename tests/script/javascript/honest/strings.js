// A cipher and some formatting, on secret text.
const { secret, declassify } = require("cleave");

const keyword = secret("lemon");

function encrypt(text) {
  let output = "";
  for (const [i, letter] of [...text].entries()) {
    const shift = keyword.charCodeAt(i % keyword.length) - 97;
    output += /[a-z]/.test(letter)
      ? String.fromCharCode(((letter.charCodeAt(0) - 97 + shift) % 26) + 97)
      : letter;
  }
  return declassify(output);
}

const masked = () => declassify(`${keyword[0]}${keyword.slice(1).replace(/./g, "*")} é→😀`);

console.log(encrypt("attack at dawn"), masked());
