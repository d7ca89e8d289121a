// A plan, as each module's emitters need it.

/** @import * as ES from "estree" */
/** @import { Program, Unit } from "./program.js" */
/** @import { Source } from "./source.js" */
/** @import { Placement, Plan } from "./types.js" */

import { mainGuardOf } from "./lower-units.js";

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
      const placement = plan.units[id];
      const isStep = placement.side !== "host" || placement.gives.length > 0;
      return { ...unit, ...placement, id, step: isStep ? steps[unit.source.id]++ : undefined };
    });
    for (const unit of this.units) {
      this.#byStatement.set(unit.statement, [...this.unitsOf(unit.statement), unit]);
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
   * The globals of a module that the steps of others give, having changed them.
   * @param {Source} source
   */
  lentBy(source) {
    const given = this.units.flatMap((it) => (it.source === source ? [] : it.gives));
    return [...new Set(given)].filter((id) => this.program.variables[id].source === source);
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
   * The block of `if (require.main === module) {...}`, whose statements are units.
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
