// What each module exports, and what an import of it means. The static patterns of CommonJS are
// read like ES modules: `exports.f` is a global, and so is `module.exports` once it is replaced.

/** @import * as ES from "estree" */
/** @import { Scope } from "eslint" */
/** @import { Import } from "./graph.js" */
/** @import { Builder, Program } from "./program.js" */
/** @import { Source } from "./source.js" */

import { field } from "./program.js";
import { isReassigned, nameIn } from "./source.js";
import { isFunction, keyOf, listedName, usesThis, walk } from "./syntax.js";

/** An import's name for the whole of a module. */
export const NAMESPACE = "*";

/** The name under which CommonJS and ES modules give each other all that they export. */
const WHOLE = "module.exports";

export class Links {
  /** @type {Set<ES.Node>} the statements of CommonJS that only export a name */
  aliases = new Set();
  /** @type {Set<ES.Node>} each `module.exports = {...}` whose properties are exports */
  lists = new Set();
  /** @type {Set<ES.Node>} the mentions of a module's own object of exports */
  ownObjects = new Set();
  /** @type {Map<ES.Node, number>} */
  #exportNamedBy = new Map();
  /** @type {Set<Source>} the modules that replace `module.exports`, which is then their "default" */
  #replacing = new Set();

  /** @param {Program} program */
  constructor(program) {
    this.program = program;
    const { order } = program.graph;
    for (const source of order) program.exports.set(source, new Map());
    for (const source of order) if (source.format === "commonjs") this.#readCommonJs(source);
    for (const source of order) this.#readUndeclared(source);
    // Twice, since in a cycle a module can pass on what a later one exports.
    for (const source of [...order, ...order]) {
      if (source.format === "module")
        for (const it of source.tree.body) this.#readExport(source, it);
    }
  }

  /** @param {Source} source */
  exportsOf(source) {
    return /** @type {Map<string, number>} */ (this.program.exports.get(source));
  }

  /** @param {ES.Node} syntax such as `exports.f` */
  exportNamedBy(syntax) {
    return this.#exportNamedBy.get(syntax);
  }

  /** @param {ES.Node} node */
  importOf(node) {
    return this.program.graph.imports.get(node);
  }

  /**
   * Lowers one imported name. `require` gives the namespace.
   * @param {Builder} at
   * @param {Source} source
   * @param {Import} imported
   * @param {string} name
   */
  lower(at, source, imported, name) {
    const { target } = imported;
    if (!target) {
      const library = this.program.libraries.nameImport(source, imported, name);
      return at.add({ kind: "library", name: library });
    }
    let value = at.add({ kind: "module", file: target.id });
    if (this.#replacing.has(target) && (imported.isRequire || name !== NAMESPACE)) {
      value = at.get(value, field("default"));
    }
    if (imported.isRequire && target.format === "module" && this.exportsOf(target).has(WHOLE)) {
      value = at.get(value, field(WHOLE));
    }
    const isWhole =
      (name === "default" || name === WHOLE) && target.format === "commonjs" && !imported.isRequire;
    return name === NAMESPACE || isWhole ? value : at.get(value, field(name));
  }

  /**
   * An imported name that may change after the import has run, so that each use must look it up.
   * @param {Source} source
   * @param {Scope.Variable | undefined} variable
   */
  liveImport(source, variable) {
    const definition = variable?.defs[0];
    if (definition?.type !== "ImportBinding") return undefined;
    const imported = /** @type {Import} */ (this.importOf(definition.parent));
    const name = importedName(definition.node);
    const id = imported.target && this.exportsOf(imported.target).get(name);
    if (id === undefined) return undefined;
    const { declared, source: owner } = this.program.variables[id];
    const { order } = this.program.graph;
    const isLate = order.indexOf(owner) >= order.indexOf(source);
    const changes = owner.format === "module" && declared && isReassigned(declared);
    return isLate || changes ? { imported, name, id } : undefined;
  }

  /**
   * @param {Source} source
   * @param {Scope.Variable} declared
   */
  #global(source, declared) {
    return this.program.declare(source, declared, () => ({ module: source.id }));
  }

  /**
   * @param {Source} source
   * @param {string} name
   * @param {string} [onHost]
   */
  #exportHidden(source, name, onHost) {
    const exports = this.exportsOf(source);
    const id = exports.get(name) ?? this.program.addHiddenGlobal(source, name, onHost);
    exports.set(name, id);
    return id;
  }

  /**
   * @param {Source} source
   * @param {ES.Node} node
   */
  #readExport(source, node) {
    const exports = this.exportsOf(source);
    const imported = this.importOf(node);
    const offered = imported?.target && this.exportsOf(imported.target);
    /** @type {(name: string, local: ES.Node) => void} */
    const exportLocal = (name, local) => {
      const declared = /** @type {Scope.Variable} */ (source.variableOf(local));
      exports.set(name, this.liveImport(source, declared)?.id ?? this.#global(source, declared));
    };
    if (node.type === "ExportAllDeclaration") {
      if (node.exported) this.#exportHidden(source, listedName(node.exported));
      for (const [name, id] of (!node.exported && offered) || []) {
        if (name !== "default" && !exports.has(name)) exports.set(name, id);
      }
    } else if (node.type === "ExportDefaultDeclaration") {
      const local = defaultLocalOf(source, node);
      if (local) exportLocal("default", local);
      else this.#exportHidden(source, "default");
    } else if (node.type === "ExportNamedDeclaration") {
      for (const it of node.declaration
        ? source.scopes.getDeclaredVariables(node.declaration)
        : []) {
        if (it.scope === source.top) exports.set(it.name, this.#global(source, it));
      }
      for (const { local, exported } of node.specifiers) {
        const id = offered?.get(listedName(local));
        if (!imported) exportLocal(listedName(exported), local);
        else if (id === undefined) this.#exportHidden(source, listedName(exported));
        else exports.set(listedName(exported), id);
      }
    }
  }

  /**
   * Sloppy code makes a global by assigning to it.
   * @param {Source} source
   */
  #readUndeclared(source) {
    const free = source.top.through.filter((it) => !this.#exportNamedBy.has(nameIn(it)));
    for (const name of new Set(free.filter((it) => it.isWrite()).map((it) => it.identifier.name))) {
      const id = this.program.addHiddenGlobal(source, name, `globalThis.${name}`);
      for (const it of free)
        if (it.identifier.name === name) this.#exportNamedBy.set(nameIn(it), id);
    }
  }

  /** @param {Source} source */
  #readCommonJs(source) {
    /** @type {ES.Node[]} */
    const objects = [];
    /** @type {Set<ES.Node>} */
    const bare = new Set(source.top.through.map(nameIn).filter((it) => it.name === "exports"));
    walk(source.tree, (node) => {
      const isObject =
        node.type === "MemberExpression"
          ? source.isGlobal(node.object, "module") && keyOf(node) === "exports"
          : bare.has(node);
      if (isObject) objects.push(node);
    });
    const replacements = objects.filter((it) => it.type === "MemberExpression" && isWritten(it));
    const list = replacements.length === 1 ? listAssignedTo(replacements[0]) : undefined;
    if (replacements.length > 0 && !list) {
      this.#replacing.add(source);
      this.#exportMentions(source, "default", "module.exports", objects);
      return;
    }
    /** @type {Map<string, ES.Node[]>} */
    const mentions = new Map();
    /** @type {(node: ES.MemberExpression | ES.Property) => void} */
    const mention = (node) => {
      const name = keyOf(node);
      if (name !== undefined) mentions.set(name, [...(mentions.get(name) ?? []), node]);
    };
    if (list) this.lists.add(list.statement);
    list?.properties.forEach(mention);
    for (const object of objects) {
      this.ownObjects.add(object);
      const { parent } = object;
      if (parent.type === "MemberExpression" && parent.object === object) mention(parent);
    }
    for (const [name, nodes] of mentions) {
      if (nodes.some(isWritten)) this.#exportMentions(source, name, exportText(name), nodes);
    }
  }

  /**
   * @param {Source} source
   * @param {string} name
   * @param {string} onHost
   * @param {ES.Node[]} mentions
   */
  #exportMentions(source, name, onHost, mentions) {
    const writes = mentions.filter(isWritten);
    const definition = writes.length === 1 ? topLevelWrite(writes[0]) : undefined;
    const local = definition && settledGlobal(source, definition.value);
    if (local) {
      this.aliases.add(definition.syntax);
      this.exportsOf(source).set(name, this.#global(source, local));
    }
    const id = this.#exportHidden(source, name, onHost);
    for (const node of mentions) this.#exportNamedBy.set(node, id);
  }
}

/**
 * Node finds the names that an ES module can import from CommonJS by looking for this very form.
 * @param {string} name
 */
export const exportText = (name) =>
  /^[a-z_$][\w$]*$/i.test(name)
    ? `module.exports.${name}`
    : `module.exports[${JSON.stringify(name)}]`;

/** @param {ES.ImportDeclaration["specifiers"][number]} specifier */
export function importedName(specifier) {
  if (specifier.type === "ImportSpecifier") return listedName(specifier.imported);
  return specifier.type === "ImportDefaultSpecifier" ? "default" : NAMESPACE;
}

/**
 * The name whose value is a module's default export, if it has one.
 * @param {Source} source
 * @param {ES.ExportDefaultDeclaration} node
 */
export function defaultLocalOf(source, node) {
  const value = /** @type {ES.Node} */ (node.declaration);
  if (value.type === "FunctionDeclaration" || value.type === "ClassDeclaration") return value.id;
  return settledGlobal(source, value) ? value : undefined;
}

/**
 * @param {Source} source
 * @param {ES.Node} value
 */
function settledGlobal(source, value) {
  const variable = source.variableOf(value);
  return variable?.scope === source.top && !isReassigned(variable) ? variable : undefined;
}

/** @param {ES.Node} node */
function isWritten(node) {
  const { parent } = node;
  if (node.type === "Property" || parent.type === "UpdateExpression") return true;
  return parent.type === "AssignmentExpression" && parent.left === node;
}

/** @param {ES.Node} target a property of a list, or the left side of an assignment */
function topLevelWrite(target) {
  if (target.type === "Property") return { syntax: target, value: target.value };
  const { parent } = target;
  if (parent.type !== "AssignmentExpression" || parent.operator !== "=") return undefined;
  const statement = parent.parent;
  const isTop = statement.type === "ExpressionStatement" && statement.parent.type === "Program";
  return isTop ? { syntax: statement, value: parent.right } : undefined;
}

/** @param {ES.Node} target */
function listAssignedTo(target) {
  const write = topLevelWrite(target);
  if (write?.value.type !== "ObjectExpression") return undefined;
  const properties = write.value.properties.filter((it) => it.type === "Property");
  /** @type {(property: ES.Property) => boolean} */
  const standsAlone = (it) =>
    it.kind === "init" && !it.computed && !(isFunction(it.value) && usesThis(it.value));
  const isList = properties.length === write.value.properties.length;
  return isList && properties.every(standsAlone)
    ? { statement: write.syntax, properties }
    : undefined;
}
