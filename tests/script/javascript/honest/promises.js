// A promise is settled with a secret by a timer of the host's.
const { secret, declassify } = require("cleave");

const factor = secret(5);

const scaleLater = (x) =>
  new Promise((resolve) => setTimeout(() => resolve(x * factor), 1))
    .then((value) => value + 1)
    .then((value) => declassify(value));

scaleLater(2).then((value) => console.log(value));
