// A callback declassifies its own answer, so the list that it picks is public.
const { secret, declassify } = require("cleave");

const banned = secret(["mallory", "trent"]);

const isBanned = (name) => banned.includes(name);
const admit = (names) => names.filter((name) => !declassify(isBanned(name)));

console.log(admit(["alice", "mallory", "bob"]));
