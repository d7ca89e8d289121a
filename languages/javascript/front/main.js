// Cleave's front end for JavaScript, which `cleave` runs. See docs/script-design.md.

import "../runtime/node-version.js";

// A static import would be linked before that check has run.
const { ScriptError } = await import("./source.js");

const USAGE = "usage: front build SCRIPT | front trace SCRIPT FILE [ARGUMENT...]";

const [command, script, ...rest] = process.argv.slice(2);
try {
  // Each is loaded by itself, so that a traced run does not wait for the bundler.
  if (command === "build" && script && rest.length === 0) {
    await (await import("./build.js")).build(script);
  } else if (command === "trace" && rest.length > 0) {
    (await import("./trace.js")).trace(script, rest[0], rest.slice(1));
  } else {
    console.error(USAGE);
    process.exitCode = 2;
  }
} catch (error) {
  if (!(error instanceof ScriptError)) throw error;
  const { file, line, message, help } = error.report;
  console.error(`${file}:${line}: error: ${message}${help ? `\n  help: ${help}` : ""}`);
  process.exit(1);
}
