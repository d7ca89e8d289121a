// Finds the script's own modules, whose sources need not exist. Each function gives a file's index,
// or -1. `files` has their absolute paths.

import path from "node:path";
import { pathToFileURL } from "node:url";

/** @param {string} specifier */
export const isPath = (specifier) => /^(\.\.?(\/|$)|\/|file:)/.test(specifier);

/**
 * @param {string[]} files
 * @param {string} request as given to `require`
 * @param {string} parent the file that asks
 */
export function findRequired(files, request, parent) {
  if (!isPath(request)) return -1;
  const base = path.resolve(path.dirname(parent), request);
  const isFolder = /(^|\/)\.{0,2}$/.test(request);
  const candidates = [...(isFolder ? [] : [base, `${base}.js`]), path.join(base, "index.js")];
  return candidates.map((name) => files.indexOf(name)).find((index) => index >= 0) ?? -1;
}

/**
 * @param {string[]} files
 * @param {string} specifier as given to `import`
 * @param {string} parent
 */
export function findImported(files, specifier, parent) {
  if (!isPath(specifier)) return -1;
  const { pathname } = new URL(specifier, pathToFileURL(parent));
  return files.findIndex((file) => pathToFileURL(file).pathname === pathname);
}

/** The file in the built folder that `import "cleave"` gets. */
export const API_MODULE = "cleave.mjs";

/**
 * The one that `import` gets in place of one of the script's.
 * @param {{ format: string }[]} files
 * @param {number} index
 */
export const standInFor = (files, index) =>
  `${index}.${files[index].format === "module" ? "mjs" : "cjs"}`;
