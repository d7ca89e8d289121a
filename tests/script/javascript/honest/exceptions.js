// Errors that public input causes cross with their class, both ways.
const { secret, declassify } = require("cleave");

class QuotaError extends Error {
  constructor(amount) {
    super(`${amount} is too much`);
    this.name = "QuotaError";
    this.amount = amount;
  }
}

const quota = secret(100);

function spend(amount, audit) {
  if (typeof amount !== "number") throw new TypeError("the amount must be a number");
  if (declassify(amount > quota)) throw new QuotaError(amount);
  try {
    audit(amount);
  } catch ({ message }) {
    return `audit failed: ${message}`;
  }
  return "spent";
}

function audit(amount) {
  if (amount === 13) throw new Error("unlucky");
}

for (const amount of [5, "5", 500, 13]) {
  try {
    console.log(spend(amount, audit));
  } catch (error) {
    console.log(error.name, error.message, error instanceof QuotaError, error.amount);
  }
}
