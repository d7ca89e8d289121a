// Rewrites, for the rehearsal, the expressions that have an operand which may be unknown.

/** @import * as ES from "estree" */
/** @import { RehearsalModule } from "./emit-rehearsal.js" */
/** @import { Piece } from "./printer.js" */

import { HAS_SPREAD, IS_DROPPED, IS_REGION } from "../rehearsal/flags.js";
import { LOGICAL_ASSIGNMENT } from "./lower-targets.js";
import { commas, quote, splice } from "./printer.js";
import { testOf, through } from "./rehearse-control.js";
import { ancestorOf, isDropped, isPattern, keyOf } from "./syntax.js";

/**
 * @param {string} name
 * @param {Piece[]} operands
 * @returns {Piece}
 */
const use = (name, ...operands) => [`$rehearsal.${name}(`, commas(operands), ")"];

/**
 * @param {string} operator
 * @param {Piece[]} operands
 */
const operate = (operator, ...operands) =>
  use(`${operands.length === 1 ? "unary" : "binary"}[${quote(operator)}]`, ...operands);

/** @param {string} name a field's, which may be private */
export const keyText = (name) =>
  name.startsWith("#")
    ? `$rehearsal.accessor(($it) => $it.${name}, ($it, $value) => $it.${name} = $value)`
    : quote(name);

/**
 * @param {RehearsalModule} module
 * @param {ES.Node} node
 * @returns {Piece | undefined}
 */
export function rehearseOperation(module, node) {
  switch (node.type) {
    case "BinaryExpression": {
      const { left, operator, right } = node;
      const isPlain = left.type === "PrivateIdentifier" || !module.isDoubtful(left, right);
      return isPlain ? undefined : operate(operator, left, right);
    }
    case "UnaryExpression":
      return rehearseUnary(module, node);
    case "TemplateLiteral": {
      const isTagged =
        node.parent.type === "TaggedTemplateExpression" && node.parent.quasi === node;
      const isPlain = isTagged || !module.isDoubtful(node, ...node.expressions);
      return isPlain ? undefined : ["$rehearsal.template", splice(node)];
    }
    case "MemberExpression":
      return rehearseMember(module, node);
    case "ChainExpression":
      return isChainDoubtful(module, node.expression)
        ? [chain(module, node.expression), ".value"]
        : undefined;
    case "AssignmentExpression":
      return rehearseAssignment(module, node);
    case "UpdateExpression":
      return rehearseUpdate(module, node);
    case "CallExpression":
    case "NewExpression":
      return rehearseCall(module, node, node.callee, node.arguments, list(node.arguments));
    case "TaggedTemplateExpression":
      return rehearseCall(module, node, node.tag, node.quasi.expressions, [
        "$rehearsal.list",
        node.quasi,
      ]);
    case "SpreadElement": {
      if (staysDirect(module, node.parent)) return undefined;
      if (node.parent.type !== "ObjectExpression") return ["...", through("spread", node.argument)];
      return module.isDoubtful(node) ? ["...", through("fields", node.argument)] : undefined;
    }
    case "ArrayExpression":
      return hasSpread(node.elements) ? use("array", splice(node)) : undefined;
    case "ObjectExpression": {
      const keys = node.properties.map((it) => (it.type === "Property" ? it.key : it));
      return module.isDoubtful(...keys) ? use("object", splice(node)) : undefined;
    }
    case "Property": {
      const isPlain = !node.computed || !module.isDoubtful(node.key);
      return isPlain ? undefined : splice(node, [[node.key, through("key", node.key)]]);
    }
    default:
      return undefined;
  }
}

/** @param {ES.Node[]} items */
const list = (items) => ["[", commas(items), "]"];

/**
 * Each spread is in doubt, since even an iterator that holds no secret may have been given up.
 * @param {(ES.Node | null)[]} items
 */
const hasSpread = (items) => items.some((it) => it?.type === "SpreadElement");

/**
 * Whether an expression is a member, and not just how the source names an import or an export.
 * @param {RehearsalModule} module
 * @param {ES.Node} node
 * @returns {node is ES.MemberExpression}
 */
const isMember = (module, node) =>
  node.type === "MemberExpression" && module.substitute(node) === undefined;

/**
 * @param {RehearsalModule} module
 * @param {ES.Node} node
 */
const hasDoubtfulPart = (module, node) =>
  isMember(module, node) && module.isDoubtful(node.object, node.property);

/**
 * @param {ES.MemberExpression} member
 * @returns {Piece}
 */
function keyPiece(member) {
  const { computed, object, property } = member;
  if (object.type !== "Super")
    return computed ? property : keyText(/** @type {string} */ (keyOf(member)));
  const inherited = computed ? ["super[", property, "]"] : `super.${keyOf(member)}`;
  return use("accessor", ["() => ", inherited], ["($it, $value) => ", inherited, " = $value"]);
}

/**
 * @param {ES.MemberExpression} member
 * @returns {Piece[]}
 */
const objectAndKey = (member) => [
  member.object.type === "Super" ? "this" : member.object,
  keyPiece(member),
];

/**
 * @param {RehearsalModule} module
 * @param {ES.Node} node
 */
const strictness = (module, node) => String(module.source.scopeAround(node).isStrict);

/**
 * @param {RehearsalModule} module
 * @param {ES.MemberExpression} member
 */
const reference = (module, member) =>
  use("reference", ...objectAndKey(member), strictness(module, member));

/**
 * Whether a pattern or the head of a loop writes a member.
 * @param {ES.Node} node
 */
function isTarget(node) {
  const { parent } = node;
  if (parent.type === "Property") return parent.value === node && isPattern(parent.parent);
  if (parent.type === "ArrayPattern" || parent.type === "RestElement") return true;
  return (
    /^(AssignmentPattern|For(In|Of)Statement)$/.test(parent.type) &&
    "left" in parent &&
    parent.left === node
  );
}

/**
 * @param {RehearsalModule} module
 * @param {ES.MemberExpression} node
 */
function rehearseMember(module, node) {
  const isDoubtful = hasDoubtfulPart(module, node);
  if (!isTarget(node)) return isDoubtful ? use("get", ...objectAndKey(node)) : undefined;
  const mayStoreUnknown = module.isDoubtful(ancestorOf(node, isPattern));
  return isDoubtful || mayStoreUnknown ? [reference(module, node), ".value"] : undefined;
}

/**
 * @param {RehearsalModule} module
 * @param {ES.UnaryExpression} node
 */
function rehearseUnary(module, { argument, operator }) {
  if (operator === "delete") {
    const member = argument.type === "ChainExpression" ? argument.expression : argument;
    if (!isMember(module, member) || !hasDoubtfulPart(module, member)) return undefined;
    return use("remove", ...objectAndKey(member), String(member.optional));
  }
  return operator !== "void" && module.isDoubtful(argument)
    ? operate(operator, argument)
    : undefined;
}

/**
 * @param {RehearsalModule} module
 * @param {ES.AssignmentExpression} node
 * @returns {Piece | undefined}
 */
function rehearseAssignment(module, node) {
  const { left, operator, right } = node;
  if (!module.isDoubtful(left, right) && !hasDoubtfulPart(module, left)) return undefined;
  const [isLogical, bare] = [LOGICAL_ASSIGNMENT.test(operator), operator.slice(0, -1)];
  if (!isMember(module, left)) {
    if (operator === "=") return undefined;
    if (!isLogical) return [left, " = ", operate(bare, left, right)];
    return [through(testOf(bare), left), ` ${bare} (`, left, " = ", right, ")"];
  }
  if (isLogical) return [reference(module, left), `.${testOf(bare)} ${operator} `, right];
  if (operator !== "=")
    return [reference(module, left), `.load().update(${quote(bare)}, `, right, ")"];

  return use("set", ...objectAndKey(left), right, strictness(module, node));
}

/**
 * @param {RehearsalModule} module
 * @param {ES.UpdateExpression} node
 * @returns {Piece | undefined}
 */
function rehearseUpdate(module, { argument, operator, prefix }) {
  if (!module.isDoubtful(argument) && !hasDoubtfulPart(module, argument)) return undefined;
  if (isMember(module, argument))
    return [reference(module, argument), `.step(${quote(operator)}, ${prefix})`];
  const write = [argument, " = ", operate(operator, argument)];
  return prefix ? use("first", write) : use("before", argument, write);
}

/**
 * @param {RehearsalModule} module
 * @param {ES.Node} node
 * @param {ES.Node[]} operands
 */
function flagsOf(module, node, operands) {
  const dropped = isDropped(node) ? IS_DROPPED : 0;
  const region = module.isRegion(node) ? IS_REGION : 0;
  return String(dropped | region | (hasSpread(operands) ? HAS_SPREAD : 0));
}

/**
 * Whether it is a call that would mean something else if it were made indirectly.
 * @param {RehearsalModule} module
 * @param {ES.Node} node
 */
const staysDirect = (module, node) =>
  node.type === "CallExpression" &&
  (node.callee.type === "Super" || module.source.isGlobal(node.callee, "eval"));

/**
 * Its own value counts too, since a callback may be what brings the unknown in.
 * @param {RehearsalModule} module
 * @param {ES.Node} node
 * @param {ES.Node} callee
 * @param {ES.Node[]} operands
 */
const isCallDoubtful = (module, node, callee, operands) =>
  module.isDoubtful(node, callee, ...operands) ||
  hasDoubtfulPart(module, callee) ||
  hasSpread(operands) ||
  module.isRegion(node);

/**
 * @param {RehearsalModule} module
 * @param {ES.Node} node
 * @param {ES.Node} callee
 * @param {ES.Node[]} operands
 * @param {Piece} values
 */
function rehearseCall(module, node, callee, operands, values) {
  if (staysDirect(module, node) || !isCallDoubtful(module, node, callee, operands))
    return undefined;
  const flags = flagsOf(module, node, operands);
  if (node.type === "NewExpression") return use("construct", callee, values, flags);
  if (!isMember(module, callee)) return use("call", callee, values, flags);
  return use("invoke", ...objectAndKey(callee), values, flags);
}

/**
 * @param {RehearsalModule} module
 * @param {ES.Node} node
 * @returns {node is ES.MemberExpression | ES.SimpleCallExpression}
 */
function isLink(module, node) {
  if (node.type === "MemberExpression")
    return node.object.type !== "Super" && isMember(module, node);
  return node.type === "CallExpression" && module.substitute(node) === undefined;
}

/**
 * @param {RehearsalModule} module
 * @param {ES.Node} node
 * @returns {boolean}
 */
function isChainDoubtful(module, node) {
  if (!isLink(module, node)) return false;
  if (node.type === "MemberExpression") {
    return hasDoubtfulPart(module, node) || isChainDoubtful(module, node.object);
  }
  return (
    isCallDoubtful(module, node, node.callee, node.arguments) ||
    isChainDoubtful(module, node.callee)
  );
}

/**
 * An optional chain stays one, so that it still skips the rest: `a?.b` is `chain(a).optional?.get("b")`.
 * @param {RehearsalModule} module
 * @param {ES.Node} node
 * @returns {Piece}
 */
function chain(module, node) {
  if (!isLink(module, node)) return use("chain", node);
  const dot = node.optional ? ".optional?." : ".";
  if (node.type === "MemberExpression")
    return [chain(module, node.object), `${dot}get(`, keyPiece(node), ")"];
  const flags = flagsOf(module, node, node.arguments);
  return [chain(module, node.callee), `${dot}call(`, list(node.arguments), `, ${flags})`];
}
