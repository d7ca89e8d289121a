// Runs the function that the command line gives inside, and prints what comes of it. If that is an
// error, it does so again.

const run = globalThis.harness.trusted(process.argv[3]);
for (let attempt = 0; attempt < 2; attempt++) {
  try {
    console.log(run([], (value) => value));
    break;
  } catch (error) {
    console.log(`${error}`);
  }
}
if (process.argv[4] === "pause") require("node:fs").readSync(0, Buffer.alloc(1));
