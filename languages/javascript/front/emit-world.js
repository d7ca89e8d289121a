// Writes a module for one of the enclave's worlds, as a generator that pauses between its steps.

/** @import * as ES from "estree" */
/** @import { Layout, Placed } from "./layout.js" */
/** @import { Root } from "./libraries.js" */
/** @import { Piece } from "./printer.js" */
/** @import { Source } from "./source.js" */

import { commas, lineAt, print, quote, splice } from "./printer.js";
import { isHoistedVariable } from "./source.js";
import { idOf, isUsing, keyOf, suspensionIn } from "./syntax.js";

/** The secret world's: the source as it was written, but for its links and `declassify`. */
export class WorldModule {
  /** @type {Set<number>} the variables that the text mentions */
  #used = new Set();

  /**
   * @param {Layout} layout
   * @param {Source} source
   * @param {Map<string, Root>} libraries gets those that the text needs
   */
  constructor(layout, source, libraries) {
    this.layout = layout;
    this.program = layout.program;
    this.source = source;
    this.libraries = libraries;
    this.steps = layout.stepsOf(source);
    this.releases = new Set(layout.plan.releases);
    /** The variables that emitted code writes, even if they are constants. */
    this.overwritten = new Set([...layout.plan.watched, ...layout.units.flatMap((it) => it.gives)]);
    /** The globals that other code reaches through `$links.globals`. */
    this.exposed = new Set([...this.program.exports.values()].flatMap((it) => [...it.values()]));
  }

  emit() {
    if (this.steps.length === 0) return null;
    const { source } = this;
    const render = () => {
      const start = `$cleave.module(${source.id}, function* () { ${this.prelude()}`;
      const pieces = [
        source.top.isStrict ? '"use strict"; ' : "",
        start,
        this.#body(source.tree),
        "});",
      ];
      return print(source, pieces, (node) => this.rewrite(node));
    };
    // The first pass finds the variables that the second must declare.
    render();
    return render();
  }

  prelude() {
    return "let $given; ";
  }

  /**
   * @param {ES.Program | ES.BlockStatement} body
   * @returns {Piece}
   */
  #body(body) {
    const { layout, source } = this;
    const statements = body.body.map((statement) => {
      const block = layout.guardedBlockOf(source, statement);
      if (block) return ["{ ", this.#body(block), "} "];
      return layout.unitsOf(statement).map((unit) => {
        if (!unit.isHoisted) return this.#step(unit, this.#code(unit));
        return unit.kind === "link" ? "" : this.#code(unit);
      });
    });
    const hoisted = layout
      .hoistedIn(source, body)
      .map((unit) => this.#step(unit, unit.kind === "link" ? this.#code(unit) : ""));
    return [
      this.#globals(body),
      body === source.tree ? "$given = yield; " : "",
      hoisted,
      statements,
    ];
  }

  /**
   * Declares the globals whose declarations the host keeps, and exposes those that others need.
   * @param {ES.Node} body
   */
  #globals(body) {
    const { layout, source } = this;
    const watched = layout.watchedIn(source);
    const all = [...new Set([...this.#used, ...watched])].sort((a, b) => a - b);
    return all.map((id) => {
      const { declared, inside, scope } = this.program.variables[id];
      const isOwn = typeof scope === "object" && "module" in scope && scope.module === source.id;
      if (!isOwn || layout.bodyOf(id) !== body) return "";
      const isMissing = !this.steps.some((unit) => this.#declares(unit, id));
      const keyword = declared?.defs.some(isHoistedVariable) ? "var" : "let";
      return [
        isMissing ? `${keyword} ${inside}; ` : "",
        this.exposed.has(id) ? `$links.expose(${id}, () => ${inside}, ${this.#writer(id)}); ` : "",
        isMissing && watched.includes(id) ? this.#watch(id) : "",
      ];
    });
  }

  /**
   * @param {Placed} unit
   * @param {number} id
   */
  #declares(unit, id) {
    return unit.side !== "host" && unit.kind !== "link" && this.layout.declarationIn(unit, id);
  }

  /** @param {number} id */
  #writer(id) {
    return `($value) => { ${this.program.variables[id].inside} = $value; }`;
  }

  /** @param {number} id */
  #watch(id) {
    return `$cleave.watch(${id}, ${this.#writer(id)}); `;
  }

  /**
   * @param {Placed} unit
   * @param {Piece} code
   * @returns {Piece}
   */
  #step(unit, code) {
    if (unit.step === undefined) return "";
    const gives = unit.gives.map((id) => this.spell(id));
    const exports = unit.kind === "link" ? [] : unit.exports.map((id) => this.spell(id));
    const watched = this.layout.watchedIn(this.source).filter((id) => this.#declares(unit, id));
    const defined = unit.is_shared && this.spell(/** @type {number} */ (unit.variable));
    return [
      unit.isHoisted ? "" : lineAt(unit.syntax.start),
      gives.length > 0 ? `[${gives}] = $given; ` : "",
      code,
      defined ? `$cleave.share(${unit.id}, ${defined}); ` : "",
      watched.map((id) => this.#watch(id)),
      `$given = yield [${exports}]; `,
    ];
  }

  /**
   * @param {Placed} unit
   * @returns {Piece}
   */
  #code({ gives, kind, origin, side, statement, syntax, variable }) {
    if (side === "host") return "";
    const name = variable === undefined ? "" : this.spell(variable);
    if (kind === "link") {
      const isBound = origin === undefined || gives.some((id) => id === variable);
      return isBound ? "" : `${name} = ${this.#link(origin)}; `;
    }
    const suspension = suspensionIn(syntax);
    if (suspension) {
      const help = "await the value in a statement of its own, which uses no secret";
      throw this.source.error(suspension, "a trusted statement cannot use `await`", help);
    }
    if (syntax.type === "VariableDeclarator") {
      const declaration = /** @type {ES.VariableDeclaration} */ (syntax.parent);
      return [`${this.#keyword(declaration)} `, syntax, "; "];
    }
    if (syntax.type === "Property")
      return [`${name} = { `, syntax, ` }[${quote(keyOf(syntax))}]; `];
    const isNamed = syntax.type.endsWith("Declaration") && idOf(syntax);
    const isValue = statement.type === "ExportDefaultDeclaration" && !isNamed;
    return isValue ? [`${name} = { default: (`, syntax, ") }.default; "] : [syntax, "; "];
  }

  /** @param {number} id */
  spell(id) {
    const { inside, source } = this.program.variables[id];
    this.#used.add(id);
    return source === this.source ? /** @type {string} */ (inside) : `$links.globals[${id}]`;
  }

  /** @param {ES.VariableDeclaration} declaration */
  #keyword(declaration) {
    return this.layout.keywordOf(this.source, declaration, this.overwritten);
  }

  /**
   * @param {ES.Node} node
   * @returns {Piece}
   */
  rewrite(node) {
    return this.substitute(node) ?? this.copy(node);
  }

  /**
   * What both worlds put in place of a name, an import or a call of `declassify`.
   * @param {ES.Node} node
   * @returns {Piece | undefined}
   */
  substitute(node) {
    const { program } = this;
    const id = program.nodeOf.get(node) ?? -1;
    const link = program.linkOf.get(node);
    if (link !== undefined) return this.#mention(node, link);
    const variable = program.variableOf.get(node);
    if (variable !== undefined) {
      const name = this.spell(variable);
      // The name that `exports.f` stands for may be shadowed here.
      const isAlias = program.variables[variable].declared && !this.source.variableOf(node);
      return isAlias ? `$links.globals[${variable}]` : name;
    }
    if (node.type === "MemberExpression" && id in this.layout.plan.from_enclave) {
      return this.#library(this.layout.plan.from_enclave[id]);
    }
    if (node.type === "CallExpression" && this.releases.has(id)) {
      return [`$cleave.release(${id}, `, commas(node.arguments), ")"];
    }
    return undefined;
  }

  /**
   * @param {ES.Node} node
   * @returns {Piece}
   */
  copy(node) {
    switch (node.type) {
      case "VariableDeclaration":
        if (isUsing(node) && node.parent.type === "ForStatement") {
          // Node disposes of it after each turn, and QuickJS only after the last.
          const message = "trusted code cannot start a `for` loop with `using`";
          throw this.source.error(node, message, "declare it before the loop, or in its body");
        }
        if (node.kind !== "const") return splice(node);
        return [
          this.#keyword(node),
          { from: node.start + node.kind.length, to: node.declarations[0].start },
          splice(node).slice(1),
        ];
      case "Property":
        return node.shorthand ? [`${keyOf(node)}: `, node.value] : splice(node);
      case "SequenceExpression":
        // It may become an argument.
        return node.parent.type === "ExpressionStatement" ? splice(node) : ["(", splice(node), ")"];
      case "NewExpression":
        // Its callee may become a call.
        return splice(node, [[node.callee, ["(", node.callee, ")"]]]);
      default:
        return splice(node);
    }
  }

  /**
   * @param {ES.Node} syntax
   * @param {number} id
   */
  #mention(syntax, id) {
    const imported = this.program.graph.imports.get(syntax);
    if (syntax.type === "ImportExpression") {
      if (!imported?.target) return `Promise.resolve(${this.#link(id)})`;
      const help = "import it at the top of the file";
      throw this.source.error(syntax, "trusted code cannot `import()` one of your modules", help);
    }
    if (!imported?.target) return this.#link(id);
    const offer = `require ${imported.target.path}`;
    this.layout.offersOf(this.source).set(offer, `void require(${quote(imported.specifier)})`);
    return this.#link(id, `$links.require(${quote(offer)})`);
  }

  /**
   * @param {number} id a module, a library, or a part of one
   * @returns {string}
   */
  #link(id, links = "$links") {
    const { from_enclave, from_host } = this.layout.plan;
    const node = this.program.nodes[id];
    if (id in from_enclave) return this.#library(from_enclave[id]);
    if (id in from_host) return this.#fromHost(from_host[id]);
    if (node.kind === "get") return `${this.#link(node.object, links)}[${quote(node.field)}]`;
    if (node.kind === "module") return `${links}.modules[${node.file}]`;
    return this.#library(/** @type {{ name: string }} */ (node).name);
  }

  /** @param {string} dotted */
  #library(dotted) {
    const { name, root, members } = this.program.libraries.describe(dotted);
    const path = members.map((it) => `[${quote(it)}]`).join("");
    if (root.kind === "global") return root.specifier + path;
    if (root.specifier === "cleave") return `$cleave.api${path}`;
    if (!this.program.libraries.isBundled(name)) return "undefined";
    this.libraries.set(name, root);
    return `$links.libraries[${quote(name)}]${path}`;
  }

  /** @param {string} dotted */
  #fromHost(dotted) {
    const { root, members } = this.program.libraries.describe(dotted);
    if (root.kind === "global")
      return `$cleave.fromHost(${quote([root.specifier, ...members].join("."))})`;
    const whole =
      root.kind === "local"
        ? root.specifier
        : `$cleave.require(${this.source.id}, ${quote(`node:${root.specifier}`)})`;
    const offer = `import ${dotted}`;
    this.layout
      .offersOf(this.source)
      .set(offer, whole + members.map((it) => `[${quote(it)}]`).join(""));
    return `$cleave.fromHost(${quote(offer)})`;
  }
}
