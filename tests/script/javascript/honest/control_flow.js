// Labels, `switch`, `do` and `finally`, under secret conditions.
const { secret, declassify } = require("cleave");

const grid = secret([
  [1, 2, 3],
  [4, -5, 6],
  [7, 8, 9],
]);

function walk() {
  let sum = 0;
  let steps = 0;
  rows: for (const row of grid) {
    for (const cell of row) {
      if (cell < 0) continue rows;
      switch (cell % 3) {
        case 0:
          sum += 100;
          break;
        default:
          sum += cell;
      }
    }
  }
  do {
    try {
      if (sum % 2) sum = 3 * sum + 1;
      else sum /= 2;
    } finally {
      steps++;
    }
  } while (sum !== 1);
  console.log("walked");
  return declassify(steps);
}

console.log(walk());
