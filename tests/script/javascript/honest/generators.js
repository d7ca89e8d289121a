// The host draws on a trusted generator, and trusted code on one whose length is secret.
const { secret, declassify } = require("cleave");

const seed = secret(12345);

function* digits(number) {
  for (; number > 0; number = Math.floor(number / 10)) yield number % 10;
}

function* rolls(count) {
  let state = seed;
  for (let i = 0; i < count; i++) {
    state = (state * 1103515245 + 12345) % 2147483648;
    yield declassify((state % 6) + 1);
  }
}

function digitSum() {
  let sum = 0;
  for (const digit of digits(seed)) sum += digit;
  return declassify([sum, [...digits(seed)]]);
}

console.log([...rolls(5)], digitSum());
