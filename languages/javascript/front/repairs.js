// Rewrites what QuickJS-ng compiles wrongly, in both worlds.
//
// After a `continue` in `for (let ...)` it makes no new bindings, so the closures of two turns share
// them. Nor does it find the outer of two labels on one loop. Leaving a labelled body works.

/** @import * as ES from "estree" */
/** @import { Piece } from "./printer.js" */

import { ancestorOf, find, isFunction, isLoop } from "./syntax.js";

/**
 * @param {ES.Node} node
 * @param {Piece} rewritten
 * @returns {Piece}
 */
export function repair(node, rewritten) {
  const { parent } = node;
  let repaired = rewritten;
  if (node.type === "ContinueStatement") {
    const loop = loopContinuedBy(node);
    if (needsRepair(loop)) repaired = `break ${labelOf(loop)};`;
  }
  const isBody = isLoop(parent) && "body" in parent && parent.body === node;
  return isBody && needsRepair(parent) ? [`{ ${labelOf(parent)}: { `, repaired, " } }"] : repaired;
}

/** @param {ES.ContinueStatement} jump */
function loopContinuedBy(jump) {
  const { label } = jump;
  /** @type {(node: ES.Node) => boolean} */
  const isLabelled = (it) => it.type === "LabeledStatement" && it.label.name === label?.name;
  let loop = /** @type {ES.Node} */ (ancestorOf(jump, label ? isLabelled : isLoop));
  while (loop.type === "LabeledStatement") loop = loop.body;
  return loop;
}

/** @param {ES.Node} loop */
function needsRepair(loop) {
  if (loop.parent.type === "LabeledStatement" && loop.parent.parent.type === "LabeledStatement")
    return true;
  const declares = loop.type === "ForStatement" && loop.init?.type === "VariableDeclaration";
  return declares && find(loop, (it) => isFunction(it) || it.type === "ClassBody") !== undefined;
}

/**
 * @param {ES.Node | undefined} loop
 * @returns {string}
 */
const labelOf = (loop) => (loop ? `${labelOf(ancestorOf(loop, isLoop))}_` : "$turn");
