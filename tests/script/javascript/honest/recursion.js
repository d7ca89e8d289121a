// Recursion whose depth is secret, in functions that the host also uses.
const { secret, declassify } = require("cleave");

const gcd = (a, b) => (b === 0 ? a : gcd(b, a % b));

function depth(tree) {
  if (!tree) return 0;
  return 1 + Math.max(depth(tree.left), depth(tree.right));
}

const number = secret(1071);
const tree = secret({ left: { right: {} }, right: {} });

console.log(gcd(12, 18), declassify(gcd(number, 462)), declassify(depth(tree)), depth({}));
