// Finds classes of the older kind: a function, and statements `F.prototype.m = function ...`.

/** @import * as ES from "estree" */
/** @import { Source } from "./source.js" */

import { isReassigned } from "./source.js";
import { keyOf } from "./syntax.js";

/** @typedef {{ statement: ES.Node, name: string, value: ES.FunctionExpression }} Method */

/**
 * @param {Source} source
 * @returns {Map<ES.Node, Method[]>} by the function that is their constructor
 */
export function findPrototypes(source) {
  const found = new Map();
  for (const statement of source.tree.body) {
    const assignment = statement.type === "ExpressionStatement" ? statement.expression : undefined;
    if (assignment?.type !== "AssignmentExpression" || assignment.operator !== "=") continue;
    const { left, right: value } = assignment;
    if (left.type !== "MemberExpression" || value.type !== "FunctionExpression") continue;
    const [name, constructor] = [keyOf(left), constructorOf(source, left.object)];
    if (name === undefined || !constructor) continue;
    found.set(constructor, [...(found.get(constructor) ?? []), { statement, name, value }]);
  }
  return found;
}

/**
 * @param {Source} source
 * @param {ES.Node} node perhaps `F.prototype`
 */
function constructorOf(source, node) {
  if (node.type !== "MemberExpression" || keyOf(node) !== "prototype") return undefined;
  const variable = source.variableOf(node.object);
  if (!variable || isReassigned(variable)) return undefined;
  const definition = variable.defs[0]?.node;
  const value = definition?.type === "VariableDeclarator" ? definition.init : definition;
  return /^Function(Declaration|Expression)$/.test(value?.type) ? value : undefined;
}
