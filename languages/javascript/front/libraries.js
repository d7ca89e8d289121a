// Names what a script uses that is not its own, and says what each is to an enclave.

/** @import { Role } from "../runtime/contract.js" */
/** @import { Import } from "./graph.js" */
/** @import { Source } from "./source.js" */

import { isBuiltin } from "node:module";
import path from "node:path";
import { globals, modules } from "../runtime/libraries.js";
import { examine } from "./bundle.js";
import { isRelative } from "./graph.js";
import { NAMESPACE } from "./links.js";

/**
 * The first part of a library's name.
 * @typedef {object} Root
 * @property {"global" | "local" | "built-in" | "package"} kind a local is such as `__dirname`
 * @property {string} specifier
 * @property {Source} source the first module that uses it
 * @property {boolean} [isRequire]
 */

const LOCALS = new Set(["__dirname", "__filename", "module", "import.meta"]);

const LOADERS = new Set(["require", "import"]);

/** @type {Role} */
const LOADER = { missing: { because: "trusted code can load only what a string literal names" } };

/** Dots part the members of a name, so those of a specifier become this look-alike. */
const LEADER = "\u2024";

export class Libraries {
  /** @type {Map<string, Root>} */
  #roots = new Map();
  /** @type {Map<string, string>} */
  #names = new Map();
  /** @type {Record<string, Role>} by dotted name, once `survey` has run */
  roles = {};

  /** @param {string} folder the script's */
  constructor(folder) {
    this.folder = folder;
  }

  /**
   * @param {Source} source
   * @param {string} specifier
   */
  nameGlobal(source, specifier) {
    const kind = LOCALS.has(specifier) ? "local" : "global";
    return this.#name({ kind, specifier, source }, kind === "local" ? source.path : "");
  }

  /**
   * @param {Source} source
   * @param {Import} imported
   * @param {string} member
   */
  nameImport(source, { specifier, isRequire }, member) {
    const bare = specifier.replace(/^node:/, "");
    const isPackage = !isBuiltin(specifier) && specifier !== "cleave";
    let root;
    if (isPackage) {
      const base = isRelative(specifier) ? path.dirname(source.path) : "";
      root = this.#name({ kind: "package", specifier, source, isRequire }, `${isRequire} ${base}`);
    } else if (bare === "process" || bare === "console") {
      root = this.nameGlobal(source, bare);
    } else {
      root = this.#name({ kind: "built-in", specifier: bare, source }, "");
    }
    const isWhole = member === NAMESPACE || (member === "default" && !isPackage);
    return isWhole ? root : `${root}.${member}`;
  }

  /**
   * @param {Root} root
   * @param {string} variant what tells it from others of its kind and specifier
   */
  #name(root, variant) {
    const key = JSON.stringify([root.kind, root.specifier, variant]);
    let name = this.#names.get(key);
    if (name === undefined) {
      const plain = root.specifier.replaceAll(".", LEADER);
      name = plain;
      for (let count = 2; this.#roots.has(name); count++) name = `${plain} (${count})`;
      this.#names.set(key, name);
      this.#roots.set(name, root);
    }
    return name;
  }

  /** @param {string} name */
  describe(name) {
    const [first, ...members] = name.split(".");
    return { name: first, root: /** @type {Root} */ (this.#roots.get(first)), members };
  }

  /** @param {string} name the first part of one */
  isBundled(name) {
    return this.roles[name] === "pure" || this.roles[name] === "scalar";
  }

  /** Finds the roles, and returns the files that those of packages were read from. */
  async survey() {
    const { roles } = this;
    /** @type {string[]} */
    const files = [];
    const surveys = [...this.#roots].map(async ([name, root]) => {
      if (root.kind === "package") {
        const { because, inputs } = await examine(root, this.folder);
        roles[name] = because ? { missing: { because } } : "pure";
        files.push(...inputs);
        return;
      }
      const table = root.kind === "built-in" ? modules : globals;
      const library = Object.hasOwn(table, root.specifier) ? table[root.specifier] : undefined;
      roles[name] = LOADERS.has(root.specifier) ? LOADER : (library?.role ?? "host");
      for (const [part, role] of Object.entries(library?.parts ?? {}))
        roles[`${name}.${part}`] = role;
    });
    await Promise.all(surveys);
    for (const [name, role] of Object.entries(roles))
      if (role === "scalar") roles[`${name}.bind`] = "pure";
    return files;
  }
}
