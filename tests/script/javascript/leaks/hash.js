// A digest is computed from the secret, so it is one too.
const { createHash } = require("node:crypto");
const cleave = require("cleave");

const key = cleave.secret(process.env.SECRET);

function fingerprint() {
  const hash = createHash("sha256");
  hash.update(key);
  console.log(hash.digest("hex")); // stops here
}

fingerprint();
