// A secret causes an error, which trusted code catches and then declassifies.
const { secret, declassify } = require("cleave");

const documents = secret(['{"a": 1}', "{oops"]);

function isValid(text) {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

console.log(declassify(isValid(documents[0])), declassify(isValid(documents[1])));
