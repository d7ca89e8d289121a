// Callbacks of a secret list add to variables around them.
const { secret, declassify } = require("cleave");

const readings = secret([4, -2, 9, -7, 1]);

function totals() {
  let gains = 0;
  const losses = [];
  readings.forEach((reading) => {
    if (reading > 0) gains += reading;
    else losses.push(reading);
  });
  return declassify({ gains, losses });
}

console.log(totals());
