// Writes the host's copy of a module: its own statements, and a step in place of each trusted one.

/** @import * as ES from "estree" */
/** @import { Layout, Placed } from "./layout.js" */
/** @import { Piece } from "./printer.js" */
/** @import { Source } from "./source.js" */

import { exportText } from "./links.js";
import { mainGuardOf } from "./lower-units.js";
import { lineAt, print, quote, range, verbatim } from "./printer.js";
import { contains, keyOf } from "./syntax.js";

/**
 * Call it after the worlds have been written, since they ask for offers.
 * @param {Layout} layout
 * @param {Source} source
 */
export function emitHost(layout, source) {
  const offers = [...layout.offersOf(source)].map(
    ([name, text]) => `$cleave.offer(${quote(name)}, () => ${text}); `,
  );
  const isStrict = source.format === "commonjs" && source.top.isStrict;
  const body = new HostModule(layout, source).body(source.tree, 0, source.text.length);
  return print(source, [isStrict ? '"use strict"; ' : "", offers, body]);
}

class HostModule {
  /**
   * @param {Layout} layout
   * @param {Source} source
   */
  constructor(layout, source) {
    this.layout = layout;
    this.source = source;
    this.variables = layout.program.variables;
  }

  /**
   * @param {ES.Program | ES.BlockStatement} body
   * @param {number} start
   * @param {number} end
   * @returns {Piece}
   */
  body(body, start, end) {
    const { layout, source } = this;
    const watched = layout.watchedIn(source).filter((id) => layout.bodyOf(id) === body);
    /** @type {Piece[]} */
    const pieces = [
      watched.map((id) => `$cleave.watch(${id}, () => ${this.variables[id].onHost}); `),
      layout
        .lentBy(source)
        .filter((id) => layout.bodyOf(id) === body)
        .map((id) => `(globalThis.$readers ??= [])[${id}] = () => ${this.variables[id].onHost}; `),
      layout.hoistedIn(source, body).map((it) => this.#step(it)),
    ];
    let position = start;
    for (const statement of body.body) {
      pieces.push(range(position, statement.start), this.#statement(statement));
      position = statement.end;
    }
    return [pieces, range(position, end)];
  }

  /**
   * @param {ES.Node} statement
   * @returns {Piece}
   */
  #statement(statement) {
    const { layout, source } = this;
    const block = layout.guardedBlockOf(source, statement);
    if (block) {
      const [start, end] = [block.start + 1, block.end - 1];
      return [
        range(statement.start, start),
        this.body(block, start, end),
        range(end, statement.end),
      ];
    }
    if (source.id !== 0 && mainGuardOf(source, statement)) return ";";
    const units = layout.unitsOf(statement);
    if (units.every((it) => it.step === undefined)) return verbatim(statement);
    const steps = units.filter((it) => !it.isHoisted).map((it) => this.#step(it));
    const isWhole = units.length === 1 && units[0].side !== "enclave";
    const isDefault = statement.type === "ExportDefaultDeclaration";
    if ((isWhole && !isDefault) || units.every((it) => it.kind === "link")) {
      return [verbatim(statement), "; ", steps];
    }
    const parts = units.map((unit, position) => [
      lineAt(unit.syntax.start),
      unit.syntax === units[position - 1]?.syntax ? "" : this.#ownCopy(unit),
      unit.isHoisted ? "" : this.#step(unit),
    ]);
    const isList = units[0].syntax.type === "Property";
    return [isList ? "module.exports = {}; " : "; ", this.#exportList(statement, units), parts];
  }

  /**
   * What takes the place of `export`, in a statement that is cut up.
   * @param {ES.Node} statement
   * @param {Placed[]} units
   */
  #exportList(statement, [first]) {
    if (statement.type === "ExportDefaultDeclaration") {
      const { declared, onHost } = this.variables[/** @type {number} */ (first.variable)];
      return `${declared ? "" : `let ${onHost}; `}export { ${onHost} as default }; `;
    }
    if (statement.type !== "ExportNamedDeclaration" || !statement.declaration) return "";
    const declared = this.source.scopes.getDeclaredVariables(statement.declaration);
    return `export { ${declared.filter((it) => it.scope === this.source.top).map((it) => it.name)} }; `;
  }

  /**
   * @param {Placed} unit
   * @returns {Piece}
   */
  #ownCopy({ kind, side, statement, syntax, variable }) {
    if (side === "enclave" && kind !== "link") return "";
    if (syntax.type === "VariableDeclarator") {
      const declaration = /** @type {ES.VariableDeclaration} */ (syntax.parent);
      return [`${declaration.kind} `, verbatim(syntax), "; "];
    }
    if (syntax.type === "Property") {
      const key = /** @type {string} */ (keyOf(syntax));
      return [`${exportText(key)} = { `, verbatim(syntax), ` }[${quote(key)}]; `];
    }
    const { declared, onHost } = this.variables[/** @type {number} */ (variable)];
    const isUnnamed = statement.type === "ExportDefaultDeclaration" && !declared;
    return isUnnamed ? [`${onHost} = (`, verbatim(syntax), "); "] : [verbatim(syntax), "; "];
  }

  /** @param {Placed} unit */
  #step(unit) {
    if (unit.step === undefined) return "";
    const gives = unit.gives.map((id) =>
      this.variables[id].source === this.source ? this.variables[id].onHost : `$readers[${id}]()`,
    );
    const call = `$cleave.step(${this.source.id}, ${unit.step}, [${gives}]); `;
    if (unit.is_shared) {
      const { onHost } = this.variables[/** @type {number} */ (unit.variable)];
      return `$cleave.share(${unit.id}, ${onHost}); ${call}`;
    }
    // The host runs each link as it was written, and so gets what the other module has bound.
    if (unit.side !== "enclave" || unit.kind === "link") return call;
    const exports = unit.exports.map((id, position) => this.#bind(unit, id, `$step[${position}]`));
    const hides = unit.hides.map((id) =>
      this.#bind(unit, id, `$cleave.hidden(${quote(this.variables[id].name)})`),
    );
    return [exports.length > 0 ? "var $step = " : "", call, ...exports, ...hides].join("");
  }

  /**
   * @param {Placed} unit
   * @param {number} id
   * @param {string} value
   */
  #bind(unit, id, value) {
    const { declared, onHost, source } = this.variables[id];
    if (source !== this.source) return "";
    const definition = declared?.defs.find((it) => contains(unit.syntax, it.name));
    return `${definition ? keywordOf(definition) : ""} ${onHost} = ${value}; `;
  }
}

/** @param {import("eslint").Scope.Definition} definition */
export function keywordOf(definition) {
  if (definition.type === "Variable") return definition.parent.kind;
  return definition.type === "FunctionName" ? "var" : "let";
}
