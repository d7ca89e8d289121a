// The program that the core reads, and what ties it back to the source.

/** @import * as ES from "estree" */
/** @import { Scope as Lexical } from "eslint" */
/** @import { Graph } from "./graph.js" */
/** @import { Source } from "./source.js" */
/** @import { Definition, Entry, Key, Kind, Node, Scope, UnitKind } from "./types.js" */

import { Libraries } from "./libraries.js";

/**
 * @typedef {object} Variable
 * @property {string} name
 * @property {Scope} scope
 * @property {Source} source
 * @property {Lexical.Variable} [declared] unless the front end made it up
 * @property {string} [inside] how the enclave's code spells it; a temporary has no spelling
 * @property {string} [onHost]
 * @property {ES.Node} [owner] the function whose `this` it is
 */

/**
 * @typedef {object} Unit
 * @property {Source} source
 * @property {UnitKind} kind
 * @property {number} body
 * @property {ES.Node} statement the top-level statement that it is, or is a part of
 * @property {ES.Node} syntax its own part of that
 * @property {boolean} [isHoisted] whether it takes effect before the statements around it
 * @property {number} [variable] what it imports, defines, or exports under a made-up name
 * @property {number} [origin] the node that an import binds
 */

export class Program {
  /** @type {Variable[]} */
  variables = [];
  /** @type {Definition[]} */
  functions = [];
  /** @type {Unit[]} */
  units = [];
  /** @type {Node[]} */
  nodes = [];
  /** @type {Map<ES.Node, number>} the node of each expression and statement */
  nodeOf = new Map();
  /** @type {Map<ES.Node, number>} the expressions that only read an import, as their nodes do */
  linkOf = new Map();
  /** @type {Map<ES.Node, number>} the variable that each name, or `exports.name`, stands for */
  variableOf = new Map();
  /** @type {Map<ES.Node, ES.Node>} statements that are placed with a definition elsewhere */
  followers = new Map();
  /** @type {Map<Source, Map<string, number>>} */
  exports = new Map();
  /** @type {Map<Lexical.Variable, number>} */
  declared = new Map();

  /** @param {Graph} graph */
  constructor(graph) {
    this.graph = graph;
    this.libraries = new Libraries(graph.folder);
  }

  /** @param {Variable} variable */
  addVariable(variable) {
    return this.variables.push(variable) - 1;
  }

  /**
   * @param {Source} source
   * @param {Lexical.Variable} declared
   * @param {() => Scope} scope asked on the first use
   */
  declare(source, declared, scope) {
    let id = this.declared.get(declared);
    if (id === undefined) {
      const { name } = declared;
      id = this.addVariable({ name, scope: scope(), source, declared, inside: name, onHost: name });
      this.declared.set(declared, id);
    }
    return id;
  }

  /**
   * A global that the source has no name for, such as that of `exports.f = ...`.
   * @param {Source} source
   * @param {string} name
   * @param {string} [onHost]
   */
  addHiddenGlobal(source, name, onHost) {
    const inside = `$global${this.variables.length}`;
    const scope = { module: source.id };
    return this.addVariable({ name, scope, source, inside, onHost: onHost ?? inside });
  }
}

/** Adds nodes that are placed at one piece of syntax. */
export class Builder {
  /**
   * @param {Program} program
   * @param {Source} source
   * @param {ES.Node} syntax
   */
  constructor(program, source, syntax) {
    this.nodes = program.nodes;
    this.place = source.placeOf(syntax.start);
  }

  /** @param {Kind} kind */
  add(kind) {
    return this.nodes.push({ ...this.place, ...kind }) - 1;
  }

  /**
   * Fills in a node that was added early, so that jumps could name it.
   * @param {number} id
   * @param {Kind} kind
   */
  fill(id, kind) {
    this.nodes[id] = { ...this.place, ...kind };
    return id;
  }

  nothing() {
    return this.add({ kind: "constant", is_literal: false });
  }

  /** @param {number} variable */
  read(variable) {
    return this.add({ kind: "variable", variable });
  }

  /**
   * @param {number} variable
   * @param {number} value
   */
  assign(variable, value) {
    return this.add({ kind: "assign", variable, value });
  }

  /** @param {number[]} items */
  block(items) {
    return this.add({ kind: "block", items });
  }

  /**
   * `&&`, `||` or `??`: the second side may not run.
   * @param {number} test
   * @param {number} second
   */
  choice(test, second) {
    return this.add({ kind: "branch", test, arms: [second, this.nothing()] });
  }

  /** @param {number[]} operands */
  operation(operands) {
    return this.add({ kind: "operation", operands });
  }

  /** @param {Entry[]} entries */
  container(entries) {
    return this.add({ kind: "container", entries });
  }

  /**
   * Its form tells the core that the rehearsal can read a member of the unknown without a region.
   * @param {number} object
   * @param {Key} key
   */
  get(object, key) {
    return this.nodes.push({ ...this.place, kind: "get", object, ...key, form: "expression" }) - 1;
  }

  /**
   * @param {number} object
   * @param {Key} key
   * @param {number} value
   */
  set(object, key, value) {
    return this.add({ kind: "set", object, ...key, value });
  }

  /** The key of an element that is not known. */
  anyKey() {
    return index(this.nothing());
  }
}

/**
 * @param {string} name
 * @returns {Key}
 */
export const field = (name) => ({ field: name, index: null });

/**
 * @param {number} node
 * @returns {Key}
 */
export const index = (node) => ({ field: null, index: node });

/**
 * @param {number} value
 * @returns {Entry}
 */
export const spread = (value) => ({ name: null, value, is_spread: true });
