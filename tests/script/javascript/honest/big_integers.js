// Modular exponentiation, whose loop and branches depend on the secret.
const { secret, declassify } = require("cleave");

const exponent = secret(0x1234_5678_9abc_def1n);
const MODULUS = 2n ** 127n - 1n;

function power(base) {
  let result = 1n;
  for (let rest = exponent; rest > 0n; rest >>= 1n) {
    if (rest & 1n) result = (result * base) % MODULUS;
    base = (base * base) % MODULUS;
  }
  return declassify(result);
}

console.log(power(3n), power(65537n));
