// Finds classes of the older kind: a function, and statements that give its prototype methods or a base.

/** @import * as ES from "estree" */
/** @import { Source } from "./source.js" */

import { isReassigned } from "./source.js";
import { keyOf } from "./syntax.js";

/**
 * A statement that sets a prototype up.
 * @typedef {object} Addition
 * @property {ES.Node} statement
 * @property {{ name: string, value: ES.FunctionExpression }} [method]
 * @property {ES.Node} [base]
 */

/**
 * @param {Source} source
 * @returns {Map<ES.Node, Addition[]>} by the function that is their constructor
 */
export function findPrototypes(source) {
  const found = new Map();
  for (const statement of source.tree.body) {
    if (statement.type !== "ExpressionStatement") continue;
    const { prototype, ...addition } = additionOf(source, statement.expression) ?? {};
    const constructor = prototype && constructorOf(source, prototype);
    if (!constructor) continue;
    found.set(constructor, [...(found.get(constructor) ?? []), { statement, ...addition }]);
  }
  return found;
}

/**
 * @param {Source} source
 * @param {ES.Node} node
 * @returns {Omit<Addition, "statement"> & { prototype?: ES.Node } | undefined}
 */
function additionOf(source, node) {
  /** @type {(call: ES.Node, name: string) => ES.Node[]} */
  const operandsOf = (call, name) =>
    call.type === "CallExpression" &&
    call.callee.type === "MemberExpression" &&
    source.isGlobal(call.callee.object, "Object") &&
    keyOf(call.callee) === name
      ? call.arguments
      : [];
  /** @type {(prototype: ES.Node, inherited?: ES.Node) => ReturnType<typeof additionOf>} */
  const inheritance = (prototype, inherited) => {
    const base = inherited && ownerOf(inherited);
    return base?.type === "Identifier" ? { prototype, base } : undefined;
  };
  if (node.type !== "AssignmentExpression" || node.operator !== "=") {
    const [prototype, inherited] = operandsOf(node, "setPrototypeOf");
    return inheritance(prototype, inherited);
  }
  const { left, right: value } = node;
  const created = operandsOf(value, "create");
  if (created.length === 1) return inheritance(left, created[0]);
  const name = left.type === "MemberExpression" ? keyOf(left) : undefined;
  if (left.type !== "MemberExpression" || name === undefined) return undefined;
  const prototype = left.object;
  if (value.type === "FunctionExpression") return { prototype, method: { name, value } };
  const [owner, given] = [ownerOf(prototype), source.variableOf(value)];
  const isItself = name === "constructor" && owner && given && source.variableOf(owner) === given;
  return isItself ? { prototype } : undefined;
}

/** @param {ES.Node} node perhaps `F.prototype` */
const ownerOf = (node) =>
  node.type === "MemberExpression" && keyOf(node) === "prototype" ? node.object : undefined;

/**
 * @param {Source} source
 * @param {ES.Node} node perhaps `F.prototype`
 */
function constructorOf(source, node) {
  const owner = ownerOf(node);
  const variable = owner && source.variableOf(owner);
  if (!variable || isReassigned(variable)) return undefined;
  const definition = variable.defs[0]?.node;
  const value = definition?.type === "VariableDeclarator" ? definition.init : definition;
  const isFunction = value?.type === "FunctionDeclaration" || value?.type === "FunctionExpression";
  return isFunction ? value : undefined;
}
