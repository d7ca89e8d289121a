// One of the user's modules: its text, its syntax tree and its scopes.

/** @import * as ES from "estree" */
/** @import { Scope } from "eslint" */

import fs from "node:fs";
import { stripTypeScriptTypes } from "node:module";
import path from "node:path";
import { childrenOf } from "./syntax.js";
import { acorn, eslintScope } from "./tools.js";

/** A fault in the user's script, as `cleave` reports it. */
export class ScriptError extends Error {
  /**
   * @param {string} message
   * @param {{ file: string, line: number, column: number }} place
   * @param {string} [help]
   */
  constructor(message, place, help) {
    super(message);
    this.report = { message, ...place, help: help ?? null };
  }
}

/**
 * The nearest package.json, which says how Node reads a `.js` file.
 * @param {string} file
 * @returns {string | undefined}
 */
export function manifestOf(file) {
  const folder = path.dirname(file);
  const manifest = path.join(folder, "package.json");
  if (fs.existsSync(manifest)) return manifest;
  return folder === file ? undefined : manifestOf(folder);
}

/**
 * The formats that Node would try, in order.
 * @param {string} file
 * @returns {("commonjs" | "module")[]}
 */
function formatsOf(file) {
  if (/\.m[jt]s$/.test(file)) return ["module"];
  if (/\.c[jt]s$/.test(file)) return ["commonjs"];
  const manifest = manifestOf(file);
  if (!manifest) return ["commonjs", "module"];
  try {
    const { type } = JSON.parse(readText(manifest));
    return type === "module" || type === "commonjs" ? [type] : ["commonjs", "module"];
  } catch (error) {
    const message = `this is not valid JSON: ${/** @type {Error} */ (error).message}`;
    throw new ScriptError(message, { file: manifest, line: 1, column: 0 });
  }
}

/** @param {string} file */
const readText = (file) =>
  fs
    .readFileSync(file, "utf8")
    .replace(/^\uFEFF/, "")
    .replace(/\r\n?/g, "\n")
    .replace(/^#!/, "//");

/**
 * As Node does, with spaces in their place, so that all else stays where it was.
 * @param {string} text
 * @param {string} file
 */
function stripTypes(text, file) {
  try {
    return stripTypeScriptTypes(text);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    const line = Number(/^:(\d+)\n/.exec(error.stack ?? "")?.[1] ?? 1);
    throw new ScriptError(`syntax error: ${error.message}`, { file, line, column: 0 });
  }
}

export class Source {
  /** @type {Map<ES.Node, Scope.Variable>} */
  #variables = new Map();
  /** @type {number[]} */
  #lineStarts = [0];
  /** @type {number[]} the ends of the tokens `=>` */
  #arrows = [];

  /**
   * @param {number} id
   * @param {string} file a real, absolute path
   * @param {string} folder the script's
   */
  constructor(id, file, folder) {
    this.id = id;
    this.file = file;
    this.path = path.relative(folder, file);
    const text = readText(file);
    this.text = /\.[cm]?ts$/.test(file) ? stripTypes(text, this.path) : text;
    for (const { index } of this.text.matchAll(/\n/g)) this.#lineStarts.push(index + 1);
    const { format, tree } = this.#parse();
    this.format = format;
    this.tree = tree;
    adopt(this.tree);
    this.scopes = eslintScope.analyze(this.tree, {
      ecmaVersion: 2026,
      sourceType: this.format,
      ignoreEval: true,
      optimistic: true,
      fallback: (node) => Object.keys(node).filter((key) => key !== "parent"),
    });
    this.top = this.scopes.scopes[1];
    for (const scope of this.scopes.scopes) {
      for (const reference of scope.references) {
        const { resolved } = reference;
        if (resolved) this.#variables.set(nameIn(reference), resolved);
      }
    }
    // Outer scopes come last, since a declared class has a second binding inside itself.
    for (const scope of [...this.scopes.scopes].reverse()) {
      for (const variable of scope.variables) {
        for (const identifier of variable.identifiers) this.#variables.set(identifier, variable);
      }
    }
  }

  #parse() {
    /** @type {(SyntaxError & { pos: number })[]} */
    const failures = [];
    for (const format of formatsOf(this.file)) {
      this.#arrows = [];
      try {
        const tree = acorn.parse(this.text, {
          ecmaVersion: "latest",
          sourceType: format,
          ranges: true,
          onToken: ({ type, end }) => type === acorn.tokTypes.arrow && this.#arrows.push(end),
        });
        return { format, tree: /** @type {ES.Program} */ (/** @type {unknown} */ (tree)) };
      } catch (error) {
        if (!(error instanceof SyntaxError)) throw error;
        failures.push(/** @type {SyntaxError & { pos: number }} */ (error));
      }
    }
    const [{ message, pos }] = failures.sort((a, b) => b.pos - a.pos);
    throw this.error({ start: pos }, `syntax error: ${message.replace(/ \(\d+:\d+\)$/, "")}`);
  }

  get lines() {
    return this.#lineStarts.length;
  }

  /** @param {number} offset */
  lineOf(offset) {
    return countUpTo(this.#lineStarts, offset);
  }

  /** @param {number} offset */
  placeOf(offset) {
    const line = this.lineOf(offset);
    const before = this.text.slice(this.#lineStarts[line - 1], offset);
    return { line, column: Buffer.byteLength(before) + 1 };
  }

  /**
   * Where an arrow function's body starts, with any parentheses around it.
   * @param {ES.ArrowFunctionExpression} arrow
   */
  afterArrow(arrow) {
    return this.#arrows[countUpTo(this.#arrows, arrow.body.start) - 1];
  }

  /**
   * What an identifier names, or undefined for a global.
   * @param {ES.Node} identifier
   */
  variableOf(identifier) {
    const variable = this.#variables.get(identifier);
    const declaration = variable?.identifiers[0];
    return declaration ? this.#variables.get(declaration) : variable;
  }

  /**
   * @param {ES.Node} node
   * @param {string} name
   */
  isGlobal(node, name) {
    return node.type === "Identifier" && node.name === name && !this.variableOf(node);
  }

  /**
   * The innermost scope around a node.
   * @param {ES.Node} node
   * @returns {Scope.Scope}
   */
  scopeAround(node) {
    const { parent } = node;
    const isOutside = parent.type === "SwitchStatement" && node === parent.discriminant;
    return (!isOutside && this.scopes.acquire(parent, true)) || this.scopeAround(parent);
  }

  /**
   * @param {{ start: number }} node
   * @param {string} message
   * @param {string} [help]
   */
  error(node, message, help) {
    return new ScriptError(message, { file: this.path, ...this.placeOf(node.start) }, help);
  }
}

/** @param {ES.Node} parent */
function adopt(parent) {
  for (const child of childrenOf(parent)) {
    child.parent = parent;
    adopt(child);
  }
}

/**
 * @param {number[]} sorted
 * @param {number} limit
 */
function countUpTo(sorted, limit) {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * Its type allows for JSX too, which is never parsed here.
 * @param {Scope.Reference} reference
 */
export const nameIn = (reference) => /** @type {ES.Identifier} */ (reference.identifier);

/**
 * Whether anything but its declaration writes a variable.
 * @param {Scope.Variable} variable
 */
export const isReassigned = (variable) =>
  variable.defs.length > 1 || variable.references.some((it) => it.isWrite() && !it.init);

/**
 * Whether a definition makes its variable as `var` does.
 * @param {Scope.Definition} definition
 */
export const isHoistedVariable = (definition) =>
  definition.type === "Variable"
    ? definition.parent.kind === "var"
    : definition.type === "FunctionName";
