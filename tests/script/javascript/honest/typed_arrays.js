// Numeric arrays cross in bulk, and a public one is changed in place.
const { secret, declassify } = require("cleave");

const weights = secret(new Float64Array([0.5, -1.25, 2]));

function multiply(matrix, rows) {
  const output = new Float64Array(rows);
  for (let row = 0; row < rows; row++) {
    for (let column = 0; column < 3; column++) output[row] += matrix[row * 3 + column] * weights[column];
  }
  return declassify(output);
}

function scale(values) {
  const factor = declassify(weights[2]);
  for (let i = 0; i < values.length; i++) values[i] *= factor;
}

const matrix = Float64Array.from({ length: 12 }, (_, i) => i);
scale(matrix);
console.log(matrix[11], multiply(matrix, 4));
