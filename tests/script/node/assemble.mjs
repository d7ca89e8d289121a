// Stands in for the front end, so that these tests see the runtime alone:
//
//   assemble.mjs TOOLCHAIN FOLDER BUNDLE
//
// Both worlds run inside.js as it is, with no rehearsal, and the host runs host.js.

import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";

const [toolchain, folder, bundle] = process.argv.slice(2);
const installed = (name) => import(pathToFileURL(path.join(toolchain, name)));
const { assemble } = await installed("runtime/assemble.js");
const { buildSync } = await installed("node_modules/esbuild/lib/main.js");
const { modules } = await installed("runtime/libraries.js");

const read = (name) => fs.readFileSync(new URL(name, import.meta.url), "utf8");
const inside = read("inside.js");
const [crypto] = buildSync({
  entryPoints: [modules.crypto.shim],
  bundle: true,
  globalName: "nodeCrypto",
  write: false,
}).outputFiles;
const world = { scripts: [crypto.text], modules: [inside] };

assemble({
  files: [
    { path: "app.js", format: "commonjs", host: read("host.js"), lines: inside.split("\n").length },
  ],
  secretWorld: world,
  publicWorld: world,
  members: ["add", "total", "doubled", "open", "constructor", "__proto__", "prototype", "call"],
  folder,
  bundle,
});
