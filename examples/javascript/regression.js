// Fits a linear model to a CSV file. The model stays secret, and only its predictions leave.

const fs = require("node:fs");
const { secret, declassify } = require("cleave");

const EPOCHS = 300;
const RATE = 0.1;

/** The last column is the target. */
function loadCsv(file) {
  const [, ...lines] = fs.readFileSync(file, "utf8").trim().split(/\r?\n/);
  const rows = lines.map((line) => line.split(",").map(Number));
  return {
    width: rows[0].length - 1,
    features: Float64Array.from(rows.flatMap((row) => row.slice(0, -1))),
    targets: Float64Array.from(rows, (row) => row.at(-1)),
  };
}

function dot(weights, features, start) {
  let sum = 0;
  for (let i = 0; i < weights.length; i++) sum += weights[i] * features[start + i];
  return sum;
}

class Model {
  constructor(width) {
    this.weights = secret(new Float64Array(width));
    this.bias = secret(0);
  }

  /** Gradient descent on the squared error. */
  train({ width, features, targets }) {
    const step = RATE / targets.length;
    for (let epoch = 0; epoch < EPOCHS; epoch++) {
      const gradient = new Float64Array(width);
      let drift = 0;
      for (let row = 0; row < targets.length; row++) {
        const error = dot(this.weights, features, row * width) + this.bias - targets[row];
        for (let i = 0; i < width; i++) gradient[i] += error * features[row * width + i];
        drift += error;
      }
      for (let i = 0; i < width; i++) this.weights[i] -= step * gradient[i];
      this.bias -= step * drift;
    }
  }

  predict(features) {
    return declassify(dot(this.weights, features, 0) + this.bias);
  }
}

const data = loadCsv(process.argv[2]);
const model = new Model(data.width);
model.train(data);
for (let row = 0; row < Math.min(5, data.targets.length); row++) {
  const predicted = model.predict(data.features.slice(row * data.width, (row + 1) * data.width));
  console.log(`row ${row}: predicted ${predicted.toFixed(6)}, actual ${data.targets[row]}`);
}
