// Writes the host's copy of a module: its own statements, and a step in place of each trusted one.

/** @import * as ES from "estree" */
/** @import { Layout, Placed } from "./layout.js" */
/** @import { Piece } from "./printer.js" */
/** @import { Source } from "./source.js" */

import { exportText } from "./links.js";
import { mainGuardOf } from "./lower-units.js";
import { lineAt, print, quote, range, verbatim } from "./printer.js";
import { isHoistedVariable } from "./source.js";
import { keyOf } from "./syntax.js";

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
    /** The globals that a step binds after their declarations, even if they are constants. */
    this.rebound = new Set(
      layout.units.flatMap((unit) =>
        layout.boundBy(unit).filter((id) => !layout.declarationIn(unit, id)),
      ),
    );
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
        .map((id) => this.#lend(id)),
      layout.hoistedIn(source, body).map((it) => this.#step(it)),
    ];
    let position = start;
    for (const statement of body.body) {
      pieces.push(range(position, statement.start), this.#statement(statement));
      position = statement.end;
    }
    return [pieces, range(position, end)];
  }

  /** @param {number} id */
  #lend(id) {
    const { onHost } = this.variables[id];
    const accessor = `{ get: () => ${onHost}, set($value) { ${onHost} = $value; } }`;
    return `Object.defineProperty(globalThis.$lent ??= {}, ${id}, ${accessor}); `;
  }

  /** @param {number} id */
  #spell(id) {
    const { onHost, source } = this.variables[id];
    return source === this.source ? onHost : `$lent[${id}]`;
  }

  /** @param {ES.VariableDeclaration} declaration */
  #keyword(declaration) {
    return this.layout.keywordOf(this.source, declaration, this.rebound);
  }

  /**
   * @param {ES.Node} statement
   * @returns {Piece}
   */
  #asWritten(statement) {
    const inner = statement.type === "ExportNamedDeclaration" ? statement.declaration : statement;
    if (inner?.type !== "VariableDeclaration" || inner.kind !== "const") return verbatim(statement);
    const keyword = this.#keyword(inner).padEnd(inner.kind.length);
    return [
      range(statement.start, inner.start),
      keyword,
      range(inner.start + inner.kind.length, statement.end),
    ];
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
    if (units.every((it) => it.step === undefined)) return this.#asWritten(statement);
    const steps = units.filter((it) => !it.isHoisted).map((it) => this.#step(it));
    const isWhole = units.length === 1 && units[0].side !== "enclave";
    const isDefault = statement.type === "ExportDefaultDeclaration";
    if ((isWhole && !isDefault) || units.every((it) => it.kind === "link")) {
      return [this.#asWritten(statement), "; ", steps];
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
      return [`${this.#keyword(declaration)} `, verbatim(syntax), "; "];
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
    const gives = unit.gives.map((id) => this.#spell(id));
    const call = `$cleave.step(${this.source.id}, ${unit.step}, [${gives}]); `;
    if (unit.is_shared) {
      const { onHost } = this.variables[/** @type {number} */ (unit.variable)];
      return `$cleave.share(${unit.id}, ${onHost}); ${call}`;
    }
    const bindings = this.layout.boundBy(unit).map((id, position) => {
      const isHidden = position >= unit.exports.length;
      const value = isHidden
        ? `$cleave.hidden(${quote(this.variables[id].name)})`
        : `$step[${position}]`;
      return this.#bind(unit, id, value);
    });
    return [unit.exports.length > 0 ? "var $step = " : "", call, bindings];
  }

  /**
   * @param {Placed} unit
   * @param {number} id
   * @param {string} value
   */
  #bind(unit, id, value) {
    // What a library exports cannot be replaced.
    if (this.variables[id].declared?.defs[0].type === "ImportBinding") return "";
    const definition = this.layout.declarationIn(unit, id);
    const isVar = definition && isHoistedVariable(definition);
    const keyword = definition?.type === "Variable" ? this.#keyword(definition.parent) : "let";
    return `${definition ? `${isVar ? "var" : keyword} ` : ""}${this.#spell(id)} = ${value}; `;
  }
}
