// Where lowering is: in which module and function, and inside which loops.

/** @import * as ES from "estree" */
/** @import { Scope as Lexical } from "eslint" */
/** @import { Links } from "./links.js" */
/** @import { Program } from "./program.js" */
/** @import { Source } from "./source.js" */
/** @import { Scope } from "./types.js" */

import { nameDefinitions } from "./names.js";
import { Builder } from "./program.js";
import { findPrototypes } from "./prototypes.js";
import { isFunction } from "./syntax.js";

export class Context {
  /** @type {Scope} that of temporaries */
  scope = "unit";
  /** @type {number | null} what `this` reads */
  receiver = null;
  /** @type {Map<ES.Node, number>} the nodes that `break` and `continue` can name */
  targets = new Map();
  /** @type {Map<ES.Node, number>} */
  functions = new Map();
  /** @type {Set<ES.Node>} the blocks whose variables are globals */
  bodies;

  /**
   * @param {Program} program
   * @param {Source} source
   * @param {Links} links
   */
  constructor(program, source, links) {
    this.program = program;
    this.source = source;
    this.links = links;
    this.names = nameDefinitions(source);
    this.prototypes = findPrototypes(source);
    this.bodies = new Set([source.tree]);
  }

  /** @param {ES.Node} syntax */
  at(syntax) {
    return new Builder(this.program, this.source, syntax);
  }

  temporary() {
    return this.program.addVariable({ name: "", scope: this.scope, source: this.source });
  }

  /** @param {Lexical.Variable} declared */
  declare(declared) {
    return this.program.declare(this.source, declared, () => this.#scopeOf(declared.scope));
  }

  /**
   * The variable that an expression is a name for.
   * @param {ES.Node} syntax
   */
  variableOf(syntax) {
    const declared = this.source.variableOf(syntax);
    const variable = declared ? this.declare(declared) : this.links.exportNamedBy(syntax);
    if (variable !== undefined) this.program.variableOf.set(syntax, variable);
    return variable;
  }

  /**
   * @param {Lexical.Scope} lexical
   * @returns {Scope}
   */
  #scopeOf(lexical) {
    if (this.bodies.has(lexical.block)) return { module: this.source.id };
    for (let it = lexical; it.upper; it = it.upper) {
      const id = it.type === "function" && isFunction(it.block) && this.functions.get(it.block);
      if (typeof id === "number") return { function: id };
    }
    return "unit";
  }

  /**
   * Lowers something with other temporaries, or another `this`.
   * @template T
   * @param {Scope} scope
   * @param {number | null} receiver
   * @param {() => T} lower
   */
  within(scope, receiver, lower) {
    const outer = { scope: this.scope, receiver: this.receiver };
    Object.assign(this, { scope, receiver });
    const result = lower();
    Object.assign(this, outer);
    return result;
  }
}
