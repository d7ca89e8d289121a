// Writes a module for the public world: what may meet the unknown goes through `$rehearsal`.
//
//     if (x > 0) y = f(x);
//
// becomes, if `x` may be unknown and the statement is a region,
//
//     { try { if ($rehearsal.test($rehearsal.binary[">"](x, 0))) y = $rehearsal.call(f, [x], 0); }
//       catch ($thrown) { $rehearsal.settle($thrown); y = $rehearsal.unknown; } }

/** @import * as ES from "estree" */
/** @import { Layout } from "./layout.js" */
/** @import { Root } from "./libraries.js" */
/** @import { Piece } from "./printer.js" */
/** @import { Source } from "./source.js" */

import { WorldModule } from "./emit-world.js";
import { rehearseControl } from "./rehearse-control.js";
import { rehearseOperation } from "./rehearse-operations.js";
import { rehearsePattern } from "./rehearse-patterns.js";
import { wrapRegion } from "./rehearse-regions.js";

export class RehearsalModule extends WorldModule {
  /**
   * @param {Layout} layout
   * @param {Source} source
   * @param {Map<string, Root>} libraries
   */
  constructor(layout, source, libraries) {
    super(layout, source, libraries);
    const { regions, skipped, unknown } = layout.plan.rehearsal;
    this.regions = regions;
    this.skipped = new Set(skipped);
    this.unknown = new Set(unknown);
    for (const { variables, spoiled, beforehand } of Object.values(regions)) {
      for (const id of variables) this.overwritten.add(id);
      const roots = [...spoiled, ...beforehand].map((it) => it.variable);
      for (const id of [...variables, ...roots]) this.exposed.add(id);
    }
  }

  /** @override */
  prelude() {
    return `${super.prelude()}const { $rehearsal } = globalThis; `;
  }

  /**
   * @override
   * @param {ES.Node} node
   * @returns {Piece}
   */
  rewrite(node) {
    return wrapRegion(this, node, () => {
      const rewritten =
        this.substitute(node) ??
        rehearsePattern(this, node) ??
        rehearseControl(this, node) ??
        rehearseOperation(this, node);
      return rewritten ?? this.copy(node);
    });
  }

  /**
   * Whether the value of any of these may be, or hold, the unknown.
   * @param {...(ES.Node | null | undefined)} nodes
   * @returns {boolean}
   */
  isDoubtful(...nodes) {
    return nodes.some((node) => {
      if (node?.type === "SpreadElement") return this.isDoubtful(node.argument);
      return node && this.unknown.has(this.program.nodeOf.get(node) ?? -1);
    });
  }

  /** @param {ES.Node} node */
  isRegion(node) {
    return (this.program.nodeOf.get(node) ?? -1) in this.regions;
  }

  /**
   * A file and a line in one number, as the rehearsal's library takes them.
   * @param {ES.Node} node
   */
  placeOf(node) {
    return this.source.lineOf(node.start) * this.program.graph.sources.length + this.source.id;
  }

  /**
   * Notes the line to name if a value turns out to reach the host.
   * @param {ES.Node} node
   * @param {Piece} [value]
   * @returns {Piece}
   */
  noted(node, value = node) {
    return [`$rehearsal.at(${this.placeOf(node)}, `, value, ")"];
  }
}
