// A rejection inside reaches the host if it has no handler when the host's jobs have run.
const { declassify, secret } = require("cleave");

const key = secret(Number("7"));
let kept;

async function check(name) {
  throw new RangeError(name);
}
function start(name) {
  if (declassify(key > 0)) kept = check(name);
}
function handle() {
  kept.catch((error) => console.log("caught", error.message));
}
async function quiet() {
  const onlyWithTheSecret = async () => BigInt(key / 2);
  await Promise.allSettled([onlyWithTheSecret(), check("settled"), check("too")]);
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
