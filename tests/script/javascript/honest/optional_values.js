// Optional chains and defaults, and a secret that is made on first use.
const { secret, declassify } = require("cleave");

const profile = secret({ name: "Ada", address: { city: "London" } });
let cached = null;

function salt() {
  if (cached === null) {
    console.log("making the salt");
    cached = secret("pepper");
  }
  return cached;
}

function lookUp(options) {
  const city = profile.address?.city ?? "nowhere";
  const phone = profile.phone?.number.trim();
  const tally = {};
  tally.seen ??= city.length;
  tally.seen ||= 1;
  return declassify([city, phone, options?.prefix?.concat(salt()), tally.seen]);
}

console.log(lookUp(), lookUp({ prefix: "#" }), lookUp({ prefix: "!" }));
