// Rewrites, for the rehearsal, what decides where control goes.

/** @import * as ES from "estree" */
/** @import { RehearsalModule } from "./emit-rehearsal.js" */
/** @import { Piece } from "./printer.js" */

import { splice } from "./printer.js";
import { isUsing } from "./syntax.js";

/**
 * @param {string} name
 * @param {ES.Node} operand
 * @returns {Piece}
 */
export const through = (name, operand) => [`$rehearsal.${name}(`, operand, ")"];

/** @param {string} operator a logical one */
export const testOf = (operator) => (operator.startsWith("??") ? "present" : "test");

/**
 * @param {RehearsalModule} module
 * @param {ES.Node} node
 * @returns {Piece | undefined}
 */
export function rehearseControl(module, node) {
  /** @type {(child: ES.Node | null | undefined, name: string) => Piece | undefined} */
  const guard = (child, name) =>
    child && module.isDoubtful(child) ? splice(node, [[child, through(name, child)]]) : undefined;
  /** @type {(child: ES.Node | null | undefined) => Piece | undefined} */
  const note = (child) =>
    child && module.isDoubtful(child)
      ? splice(node, [[child, [" ", module.noted(node, child)]]])
      : undefined;
  switch (node.type) {
    case "IfStatement":
    case "WhileStatement":
    case "DoWhileStatement":
    case "ForStatement":
    case "ConditionalExpression":
    case "SwitchCase":
      return guard(node.test, "test");
    case "SwitchStatement":
      return guard(node.discriminant, "test");
    case "LogicalExpression":
      return guard(node.left, testOf(node.operator));
    case "VariableDeclaration":
      if (!isUsing(node)) return undefined;
      return node.declarations.map((it) => ["const ", it, "; ", disposal(node, it)]);
    case "ForOfStatement": {
      const { left, right, body } = node;
      if (!isUsing(left)) return guard(right, "known");
      const [declarator] = left.declarations;
      return splice(node, [
        [left, ["const ", declarator]],
        [right, through("known", right)],
        [body, ["{ ", disposal(left, declarator), body, " }"]],
      ]);
    }
    case "ForInStatement":
      return guard(node.right, "known");
    case "YieldExpression":
      return node.delegate ? guard(node.argument, "known") : note(node.argument);
    case "ReturnStatement":
    case "ThrowStatement":
      return note(node.argument);
    case "ExpressionStatement":
      return mayStore(module, node.expression)
        ? splice(node, [[node.expression, module.noted(node.expression)]])
        : undefined;
    case "TryStatement": {
      if (!node.finalizer) return undefined;
      // Its effects are among those of the region that is being given up.
      const finalizer = ["{ if (!$rehearsal.isUnwinding()) ", node.finalizer, " }"];
      return splice(node, [[node.finalizer, finalizer]]);
    }
    default:
      return undefined;
  }
}

/**
 * Disposes of a variable as `using` would, but not while a region is being given up.
 * @param {ES.VariableDeclaration} declaration
 * @param {ES.VariableDeclarator} declarator
 */
function disposal({ kind }, { id, start }) {
  const { name } = /** @type {ES.Identifier} */ (id);
  return `${kind} $resource${start} = $rehearsal.resource(${name}); `;
}

/**
 * Whether a statement may put the unknown in an object, which the host may have lent.
 * @param {RehearsalModule} module
 * @param {ES.Expression} expression
 */
function mayStore(module, expression) {
  if (expression.type === "CallExpression") return module.isDoubtful(...expression.arguments);
  if (expression.type !== "AssignmentExpression") return false;
  const { left, right } = expression;
  return left.type === "MemberExpression" && module.isDoubtful(left.property, right);
}
