// Rewrites, for the rehearsal, what binds names. A pattern becomes a flat list of its targets:
//
//     const { a = 1, b: [c] } = v;
//     const [a = 1, c] = $rehearsal.unpack({ parts: [{ key: "a" }, { key: "b", shape: ... }] }, v);

/** @import * as ES from "estree" */
/** @import { RehearsalModule } from "./emit-rehearsal.js" */
/** @import { Piece } from "./printer.js" */

import { targetOfLoop } from "./lower-statements.js";
import { commas, quote, range, splice } from "./printer.js";
import { through } from "./rehearse-control.js";
import { isFunction, isPattern, keyOf } from "./syntax.js";

/**
 * @param {RehearsalModule} module
 * @param {ES.Node} node
 * @returns {Piece | undefined}
 */
export function rehearsePattern(module, node) {
  if (isFunction(node)) return rehearseFunction(module, node);
  switch (node.type) {
    case "VariableDeclarator":
      return node.init && needsUnpacking(module, node.id) ? unpack(node.id, node.init) : undefined;
    case "AssignmentExpression":
      if (!needsUnpacking(module, node.left)) return undefined;
      return ["$rehearsal.packed(", unpack(node.left, node.right), ")"];
    case "ForOfStatement": {
      const target = targetOfLoop(node);
      if (!needsUnpacking(module, target)) return undefined;
      const keyword =
        node.left.type === "VariableDeclaration" ? node.left.kind.replace("const", "let") : "";
      return splice(node, [
        [node.left, "const $item"],
        [node.right, through("known", node.right)],
        [node.body, [`{ ${keyword} `, unpack(target, "$item"), "; ", node.body, " }"]],
      ]);
    }
    case "CatchClause": {
      const binding = node.param ? ["let ", bindAnyhow(module, node.param, "$error"), "; "] : "";
      const isShadowing = node.param?.type === "Identifier";
      const name = node.param?.type === "Identifier" ? node.param.name : "$error";
      return [
        `catch (${name}) { $rehearsal.pass(${name}); `,
        isShadowing ? "" : binding,
        node.body,
        " }",
      ];
    }
    default:
      return undefined;
  }
}

/** @param {ES.Node} element of a pattern, or a parameter */
function partOf(element) {
  const value = element.type === "Property" ? element.value : element;
  if (value.type === "RestElement") return { target: value.argument, whole: value.argument };
  if (value.type !== "AssignmentPattern") return { target: value, whole: value };
  return { target: value.left, whole: value, fallback: value.right };
}

/**
 * @param {ES.ObjectPattern | ES.ArrayPattern} pattern
 * @returns {(ES.Node | null)[]}
 */
const elementsOf = (pattern) =>
  pattern.type === "ObjectPattern" ? pattern.properties : pattern.elements;

/**
 * @param {RehearsalModule} module
 * @param {ES.Node} target
 * @returns {boolean}
 */
function needsUnpacking(module, target) {
  if (!isPattern(target)) return false;
  /** @type {(element: ES.Node | null) => boolean} */
  const isInDoubt = (it) =>
    it !== null &&
    ((it.type === "Property" && module.isDoubtful(it.key)) ||
      needsUnpacking(module, partOf(it).target));
  return module.isDoubtful(target) || elementsOf(target).some(isInDoubt);
}

/**
 * @param {ES.Node} pattern
 * @param {Piece} value
 * @returns {Piece}
 */
function unpack(pattern, value) {
  /** @type {ES.Node[]} */
  const targets = [];
  const shape = shapeOf(/** @type {ES.ObjectPattern | ES.ArrayPattern} */ (pattern), targets);
  return ["[", commas(targets), "] = $rehearsal.unpack(", shape, ", ", value, ")"];
}

/**
 * @param {ES.ObjectPattern | ES.ArrayPattern} pattern
 * @param {ES.Node[]} targets gets those that are not patterns, with their defaults
 * @returns {Piece}
 */
function shapeOf(pattern, targets) {
  const parts = elementsOf(pattern).map((element) => {
    if (!element) return "{ isHole: true }";
    const { target, whole, fallback } = partOf(element);
    /** @type {Piece[]} */
    const fields = element.type === "RestElement" ? ["isRest: true"] : [];
    if (element.type === "Property") {
      const key = keyOf(element);
      fields.push(
        key === undefined ? ["compute: () => (", element.key, ")"] : `key: ${quote(key)}`,
      );
    }
    if (isPattern(target)) {
      fields.push(["shape: ", shapeOf(target, targets)]);
      if (fallback) fields.push(["fallback: () => (", fallback, ")"]);
    } else {
      targets.push(whole);
    }
    return ["{ ", commas(fields), " }"];
  });
  return [`{ isArray: ${pattern.type === "ArrayPattern"}, parts: [`, commas(parts), "] }"];
}

/**
 * @param {RehearsalModule} module
 * @param {ES.Node} target
 * @param {Piece} value
 * @returns {Piece}
 */
const bindAnyhow = (module, target, value) =>
  needsUnpacking(module, target) ? unpack(target, value) : [target, " = ", value];

/**
 * Parameters are bound in the body, from the first that needs it, since later ones may use it.
 * @param {RehearsalModule} module
 * @param {ES.Function} node
 * @returns {Piece | undefined}
 */
function rehearseFunction(module, node) {
  const { params, body } = node;
  const first = params.findIndex((it) => needsUnpacking(module, partOf(it).target));
  const isConcise = body.type !== "BlockStatement";
  const result = isConcise && module.isDoubtful(body) ? module.noted(body) : body;
  if (first < 0) return result === body ? undefined : splice(node, [[body, result]]);
  /** @type {[ES.Node, Piece][]} */
  const replaced = [];
  const bindings = params.slice(first).map((parameter, position) => {
    const { target, fallback } = partOf(parameter);
    const name = `$argument${position}`;
    replaced.push([parameter, parameter.type === "RestElement" ? `...${name}` : name]);
    const value = fallback ? [`${name} === undefined ? (`, fallback, `) : ${name}`] : name;
    return ["var ", bindAnyhow(module, target, value), "; "];
  });
  if (!isConcise) return splice(node, [...replaced, [body, ["{ ", bindings, body, " }"]]]);
  const arrow = module.source.afterArrow(/** @type {ES.ArrowFunctionExpression} */ (node));
  const head = splice(node, replaced).slice(0, -3);
  const lastEnd = params[params.length - 1].end;
  return [head, range(lastEnd, arrow), " { ", bindings, "return (", result, "); }"];
}
