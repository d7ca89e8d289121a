// Records of public and secret fields, in a list that both kinds of code search.
const { pbkdf2Sync, randomBytes } = require("node:crypto");
const { secret, declassify } = require("cleave");

const users = [];

const hash = (password, salt) => pbkdf2Sync(password, salt, 2, 16, "sha256").toString("hex");

function register(name, password) {
  if (users.some((user) => user.name === name)) throw new Error(`${name} exists`);
  const salt = randomBytes(8);
  users.push({ name, salt, digest: hash(secret(password), salt), failures: 0 });
}

function login(name, password) {
  const user = users.find((it) => it.name === name);
  if (!user) return "no such user";
  if (user.failures >= 2) return "locked";
  const isRight = declassify(hash(password, user.salt) === user.digest);
  user.failures = isRight ? 0 : user.failures + 1;
  return isRight ? "welcome" : "refused";
}

const list = () => users.map(({ name, failures }) => `${name}:${failures}`).join(" ");

register("ada", "one");
register("bob", "two");
for (const [name, password] of [
  ["ada", "one"],
  ["eve", ""],
  ["bob", "1"],
  ["bob", "2"],
  ["bob", "two"],
]) {
  console.log(login(name, password));
}
console.log(list());
