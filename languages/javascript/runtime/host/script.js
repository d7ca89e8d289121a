// The built script: its files, and its enclave, which starts as soon as this module is loaded.

import fs from "node:fs";
import path from "node:path";

/** @typedef {Omit<import("../contract.js").SourceFile, "lines"> & { absolute: string }} ScriptFile */

/** The folder that `cleave build` made. This module is a part of its index.js. */
export const folder = __dirname;

const library = { exports: /** @type {import("./addon.js").Addon} */ ({}) };
process.dlopen(library, path.join(folder, "enclave.so"));
export const addon = library.exports;
addon.wake();

/** @type {ScriptFile[]} */
export const files = JSON.parse(fs.readFileSync(path.join(folder, "modules.json"), "utf8")).map(
  (/** @type {ScriptFile} */ file) => ({ ...file, absolute: path.join(folder, "..", file.path) }),
);
