// Built-ins that give only a number, a truth or a text, however they are reached.
const { secret, declassify } = require("cleave");

const readings = secret(["3.5", "-12", "7"]);

function summary(limit) {
  const numbers = readings.map(Number);
  const atLeastZero = Math.max.bind(null, 0);
  const { abs } = Math;
  const report = { limit: Math.floor(limit), isList: Array.isArray(numbers) };
  report.peak = Math.max.apply(null, numbers.map(abs));
  report.floor = atLeastZero(numbers[1]) > 0 ? "above" : "at";
  report.digits = String.prototype.split.call(readings[0], ".").map((it) => parseInt(it, 10));
  report.text = String({ toString: () => readings[2] }) + isNaN(parseFloat(readings[1]));
  console.log(String(report.limit), Number.isInteger(report.limit));
  return declassify(report);
}

console.log(summary(4.5));
