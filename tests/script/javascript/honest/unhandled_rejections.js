// A rejection inside reaches the host if it has no handler when the host's jobs have run.
const { declassify, secret } = require("cleave");

const key = secret(Number("7"));
let kept;

async function check(name) {
  declassify(key > 0);
  throw new RangeError(name);
}
function start(name) {
  kept = check(name);
}
function handle() {
  kept.catch((error) => console.log("caught", error.message));
}
async function quiet() {
  const risky = async () => {
    if (key > 5) throw new Error(`${key}`);
  };
  await Promise.allSettled([risky(), check("settled"), check("too")]);
}

process.once("unhandledRejection", (error) => console.log("unhandled", `${error}`));
process.once("rejectionHandled", () => console.log("handled after all"));
start("in time");
handle();
quiet();
start("late");
setTimeout(() => {
  handle();
  setTimeout(() => {
    start("fatal");
    setTimeout(() => console.log("not reached"));
  });
});
