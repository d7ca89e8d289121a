// Finds the user's own modules: the script, and what relative imports reach from it.

/** @import * as ES from "estree" */

import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { ScriptError, Source } from "./source.js";
import { ancestorOf, stringOf, walk } from "./syntax.js";

/**
 * @typedef {object} Import
 * @property {string} specifier
 * @property {boolean} isRequire
 * @property {Source} [target] unless it is a library
 */

/** @param {string} specifier */
export const isRelative = (specifier) => /^\.\.?(\/|$)/.test(specifier);

export class Graph {
  /** @type {Source[]} */
  sources = [];
  /** @type {Map<ES.Node, Import>} by declaration, `require(...)` or `import(...)` */
  imports = new Map();
  /** @type {Source[]} in the order in which they finish loading */
  order = [];

  /** @param {string} script */
  constructor(script) {
    if (!fs.statSync(script, { throwIfNoEntry: false })?.isFile()) {
      throw new ScriptError("there is no such file", { file: script, line: 1, column: 0 });
    }
    const file = fs.realpathSync(script);
    this.folder = path.dirname(file);
    this.#load(file);
  }

  /** @param {string} file */
  #load(file) {
    const known = this.sources.find((it) => it.file === file);
    if (known) return known;
    const source = new Source(this.sources.length, file, this.folder);
    this.sources.push(source);
    walk(source.tree, (node) => {
      const specifier = specifierOf(source, node);
      if (specifier === undefined) return;
      const found = isRelative(specifier) ? resolve(source, node, specifier) : undefined;
      const target = found && !/\.(json|node)$/.test(found) ? this.#load(found) : undefined;
      this.imports.set(node, { specifier, isRequire: node.type === "CallExpression", target });
    });
    this.order.push(source);
    return source;
  }
}

/**
 * @param {Source} source
 * @param {ES.Node} node
 */
function specifierOf(source, node) {
  if (node.type === "CallExpression") {
    return source.isGlobal(node.callee, "require") ? stringOf(node.arguments[0]) : undefined;
  }
  return "source" in node && node.source ? stringOf(node.source) : undefined;
}

/**
 * @param {Source} source
 * @param {ES.Node} node
 * @param {string} specifier
 */
function resolve(source, node, specifier) {
  try {
    if (node.type === "CallExpression") return createRequire(source.file).resolve(specifier);
    const file = fs.realpathSync(fileURLToPath(new URL(specifier, pathToFileURL(source.file))));
    if (fs.statSync(file).isFile()) return file;
  } catch {
    // It is reported below.
  }
  // The script may be ready to do without it.
  if (ancestorOf(node, (it) => it.type === "TryStatement")) return undefined;
  throw source.error(node, `cannot find the module "${specifier}"`);
}
