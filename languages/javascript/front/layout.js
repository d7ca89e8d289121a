// A plan, as each module's emitters need it.

/** @import * as ES from "estree" */
/** @import { Program, Unit } from "./program.js" */
/** @import { Source } from "./source.js" */
/** @import { Placement, Plan } from "./types.js" */

import { mainGuardOf } from "./lower-units.js";
import { contains, isUsing } from "./syntax.js";

/** @typedef {Unit & Placement & { id: number, step?: number }} Placed */

export class Layout {
  /** @type {Placed[]} */
  units;
  /** @type {Map<ES.Node, Placed[]>} */
  #byStatement = new Map();
  /** @type {Map<Source, Map<string, string>>} what trusted code asks each of the host's modules for */
  #offers = new Map();

  /**
   * @param {Program} program
   * @param {Plan} plan
   */
  constructor(program, plan) {
    this.program = program;
    this.plan = plan;
    const steps = program.graph.sources.map(() => 0);
    this.units = program.units.map((unit, id) => {
      const definition = program.followers.get(unit.statement);
      const leader =
        definition &&
        program.units.findIndex(
          (it) => it.source === unit.source && contains(it.syntax, definition),
        );
      const placement = { ...plan.units[id], side: plan.units[leader ?? id].side };
      const isStep = placement.side !== "host" || placement.gives.length > 0;
      return { ...unit, ...placement, id, step: isStep ? steps[unit.source.id]++ : undefined };
    });
    for (const unit of this.units) {
      this.#byStatement.set(unit.statement, [...this.unitsOf(unit.statement), unit]);
    }
    for (const unit of this.units) this.#refuseResources(unit);
  }

  /**
   * A module's last step is not its end, so the enclave would never dispose of these.
   * @param {Placed} unit
   */
  #refuseResources(unit) {
    const own = unit.side === "host" ? undefined : unit.variable;
    for (const id of [...(own === undefined ? [] : [own]), ...this.boundBy(unit)]) {
      const { declared, name, source } = this.program.variables[id];
      const definition = declared?.defs[0];
      if (!definition || !isUsing(definition.parent)) continue;
      throw source.error(
        definition.name,
        `the enclave needs \`${name}\`, so it cannot be declared with \`using\` at the top level`,
        "put it and its uses in a function, or in a block of their own",
      );
    }
  }

  /** @param {ES.Node} statement */
  unitsOf(statement) {
    return this.#byStatement.get(statement) ?? [];
  }

  /** @param {Source} source */
  stepsOf(source) {
    return this.units.filter((it) => it.source === source && it.step !== undefined);
  }

  /**
   * The steps that are taken before any statement of a module, or of its guarded block.
   * @param {Source} source
   * @param {ES.Node} body
   */
  hoistedIn(source, body) {
    return this.stepsOf(source).filter((it) => it.isHoisted && it.statement.parent === body);
  }

  /** @param {Source} source */
  watchedIn(source) {
    return this.plan.watched.filter((id) => this.program.variables[id].source === source);
  }

  /**
   * The globals that a trusted statement changes, and so the host must bind anew. For an imported
   * name, that is the one which it stands for.
   * @param {Placed} unit
   */
  boundBy({ exports, hides, kind, side }) {
    if (side !== "enclave" || kind === "link") return [];
    return [...exports, ...hides].map((id) => this.#originOf(id));
  }

  /**
   * @param {number} id
   * @returns {number}
   */
  #originOf(id) {
    const { exports, graph, nodes, variables } = this.program;
    if (variables[id].declared?.defs[0].type !== "ImportBinding") return id;
    const member = nodes[this.units.find((it) => it.variable === id)?.origin ?? -1];
    const module = member?.kind === "get" ? nodes[member.object] : undefined;
    if (member?.kind !== "get" || module?.kind !== "module") return id;
    const exported = exports.get(graph.sources[module.file])?.get(member.field ?? "");
    return exported === undefined ? id : this.#originOf(exported);
  }

  /**
   * The globals of a module that the steps of others give or bind.
   * @param {Source} source
   */
  lentBy(source) {
    const others = this.units.filter((it) => it.source !== source);
    const all = new Set(others.flatMap((it) => [...it.gives, ...this.boundBy(it)]));
    return [...all].filter((id) => this.program.variables[id].source === source);
  }

  /**
   * @param {Placed} unit
   * @param {number} id
   */
  declarationIn(unit, id) {
    const { declared, source } = this.program.variables[id];
    return source === unit.source
      ? declared?.defs.find((it) => contains(unit.syntax, it.name))
      : undefined;
  }

  /**
   * A declaration's keyword, with `let` for constants that emitted code writes.
   * @param {Source} source
   * @param {ES.VariableDeclaration} declaration
   * @param {Set<number>} written
   */
  keywordOf(source, declaration, written) {
    const variables = source.scopes.getDeclaredVariables(declaration);
    const isWritten = variables.some((it) => written.has(this.program.declared.get(it) ?? -1));
    return declaration.kind === "const" && isWritten ? "let" : declaration.kind;
  }

  /**
   * The guarded block in which a global is declared, or else its module.
   * @param {number} id
   * @returns {ES.Node}
   */
  bodyOf(id) {
    const { declared, source } = this.program.variables[id];
    return declared?.scope.block ?? source.tree;
  }

  /**
   * The block of `if (import.meta.main) {...}` or the like, whose statements are units.
   * @param {Source} source
   * @param {ES.Node} statement
   */
  guardedBlockOf(source, statement) {
    const guarded = source.id === 0 ? mainGuardOf(source, statement) : undefined;
    return guarded?.type === "BlockStatement" ? guarded : undefined;
  }

  /** @param {Source} source */
  offersOf(source) {
    if (!this.#offers.has(source)) this.#offers.set(source, new Map());
    return /** @type {Map<string, string>} */ (this.#offers.get(source));
  }
}
