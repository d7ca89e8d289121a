// Puts a built script together from what the front end has emitted.

import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

/** As in native/bundle.h. */
const [PUBLIC_WORLD, SECRET_WORLD] = [1, 2];

/** lib/cleave/javascript, from its toolchain/runtime. */
const installed = path.join(import.meta.dirname, "../..");

/** @typedef {{ worlds: number, name: string, text: string }} Script */

/** @type {import("./contract.js").Assemble} */
export function assemble({ files, secretWorld, publicWorld, members, folder, bundle }) {
  const facts = { files: files.map(({ path, lines }) => ({ path, lines })), members };
  const runtime = fs.readFileSync(path.join(installed, "inside.js"), "utf8");
  const both = PUBLIC_WORLD | SECRET_WORLD;

  /**
   * @param {number} worlds
   * @param {import("./contract.js").World} world
   */
  const scriptsOf = (worlds, { scripts, modules }) => [
    ...scripts.map((text) => ({ worlds, name: "<libraries>", text })),
    ...modules.flatMap((text, file) => (text ? [{ worlds, name: files[file].path, text }] : [])),
  ];

  const bytecode = compile([
    { worlds: both, name: "<facts>", text: `$native.facts = ${JSON.stringify(facts)};` },
    { worlds: both, name: "<runtime>", text: runtime },
    ...scriptsOf(PUBLIC_WORLD, publicWorld),
    ...scriptsOf(SECRET_WORLD, secretWorld),
  ]);
  fs.writeFileSync(bundle, bytecode);

  const modules = files.map(({ path, format, host }) => ({ path, format, host }));
  fs.mkdirSync(folder, { recursive: true });
  fs.copyFileSync(path.join(installed, "host.js"), path.join(folder, "index.js"));
  fs.writeFileSync(path.join(folder, "package.json"), '{ "type": "commonjs" }\n');
  fs.writeFileSync(path.join(folder, "modules.json"), JSON.stringify(modules));
}

/** @param {Script[]} scripts */
function compile(scripts) {
  const records = scripts.flatMap(({ worlds, name, text }) => {
    const record = Buffer.from(`${name}\0${text}\0`);
    return [new Uint8Array(Uint32Array.of(worlds, record.length).buffer), record];
  });
  const options = { input: Buffer.concat(records), maxBuffer: Infinity };
  const result = spawnSync(path.join(installed, "quickjs"), ["--bundle"], options);
  if (result.status === 0) return result.stdout;
  const [message, frame = ""] = `${result.stderr || result.error}`.split("\n");
  const place = /at (.*:\d+):\d+/.exec(frame)?.[1];
  throw new Error(`${place ? `${place}: ` : ""}QuickJS cannot compile trusted code: ${message}`);
}
