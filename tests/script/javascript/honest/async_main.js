// One asynchronous function reads a file, makes a secret of it, and prints.
const fs = require("node:fs/promises");
const { secret, declassify } = require("cleave");

async function main() {
  const text = await fs.readFile(__filename, "utf8");
  const words = secret(text.split(/\s+/));
  const longest = words.reduce((best, word) => (word.length > best.length ? word : best), "");
  console.log(declassify(longest), await new Promise((resolve) => setTimeout(resolve, 1, "done")));
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});
