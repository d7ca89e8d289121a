// Lowers statements.

/** @import * as ES from "estree" */
/** @import { Context } from "./context.js" */

import { lowerDefinition } from "./lower-definitions.js";
import { lowerDisposal, lowerExpression, lowerOptional } from "./lower-expressions.js";
import { bind } from "./lower-targets.js";
import { ancestorOf, isLoop, isUsing, keyOf } from "./syntax.js";

/**
 * @param {Context} context
 * @param {ES.Node} syntax
 * @returns {number}
 */
export function lowerStatement(context, syntax) {
  const node = lowerKind(context, syntax);
  // Wrapping a declaration would end its scope, and wrapping a loop would part it from its label.
  if (!syntax.type.endsWith("Declaration") && !isLabelledLoop(syntax)) {
    context.program.nodes[node].form = "statement";
    context.program.nodeOf.set(syntax, node);
  }
  return node;
}

/**
 * @param {ES.Node} syntax
 * @returns {boolean}
 */
function isLabelledLoop(syntax) {
  let body = syntax;
  while (body.type === "LabeledStatement") body = body.body;
  return syntax.parent.type === "LabeledStatement" && isLoop(body);
}

/**
 * @param {Context} context
 * @param {ES.Node[]} statements
 */
export function lowerStatements(context, statements) {
  const functions = statements.filter((it) => it.type === "FunctionDeclaration");
  const rest = statements.filter((it) => it.type !== "FunctionDeclaration" && !("directive" in it));
  const items = [...functions, ...rest].map((it) => lowerStatement(context, it));
  return [...items, ...lowerDisposals(context, statements)];
}

/**
 * What the end of a scope does for its `using` declarations.
 * @param {Context} context
 * @param {ES.Node[]} statements
 */
function lowerDisposals(context, statements) {
  const declarators = statements.filter(isUsing).flatMap((it) => it.declarations);
  return declarators.toReversed().map((declarator) => {
    const variable = /** @type {number} */ (context.variableOf(declarator.id));
    return lowerDisposal(context.at(declarator), variable);
  });
}

/**
 * @param {Context} context
 * @param {ES.VariableDeclarator} syntax
 */
export const lowerDeclarator = (context, syntax) =>
  bind(context, syntax.id, lowerOptional(context, syntax, syntax.init));

/**
 * @param {Context} context
 * @param {ES.Node} syntax
 * @returns {number}
 */
function lowerKind(context, syntax) {
  const at = context.at(syntax);
  switch (syntax.type) {
    case "ExpressionStatement": {
      const value = lowerExpression(context, syntax.expression);
      // To the core, a call that is a whole statement is there to change its receiver.
      return at.block([isForEach(syntax.expression) ? at.block([value]) : value]);
    }
    case "BlockStatement":
      return at.block(lowerStatements(context, syntax.body));
    case "EmptyStatement":
    case "DebuggerStatement":
      return at.block([]);
    case "VariableDeclaration":
      return at.block(syntax.declarations.map((it) => lowerDeclarator(context, it)));
    case "FunctionDeclaration":
    case "ClassDeclaration":
      return bind(context, syntax.id, lowerDefinition(context, syntax));
    case "ReturnStatement": {
      const value = lowerOptional(context, syntax, syntax.argument);
      return context.scope === "unit" ? at.block([value]) : at.add({ kind: "return", value });
    }
    case "ThrowStatement":
      return at.add({ kind: "raise", value: lowerExpression(context, syntax.argument) });
    case "IfStatement": {
      const test = lowerExpression(context, syntax.test);
      const { consequent, alternate } = syntax;
      const first = lowerStatement(context, consequent);
      const second = alternate ? lowerStatement(context, alternate) : at.block([]);
      return at.add({ kind: "branch", test, arms: [first, second] });
    }
    case "SwitchStatement":
      return lowerSwitch(context, syntax);
    case "WhileStatement":
    case "DoWhileStatement":
    case "ForStatement":
      return lowerWhile(context, syntax);
    case "ForInStatement":
    case "ForOfStatement":
      return lowerForEach(context, syntax);
    case "LabeledStatement": {
      if (isLabelledLoop(syntax.body)) return lowerStatement(context, syntax.body);
      const id = reserveTarget(context, syntax);
      return at.fill(id, { kind: "block", items: [lowerStatement(context, syntax.body)] });
    }
    case "BreakStatement":
    case "ContinueStatement":
      return at.add({ kind: "jump", target: targetOf(context, syntax) });
    case "WithStatement":
      throw context.source.error(
        syntax,
        "`with` hides what each name means, so Cleave cannot place it",
      );
    case "TryStatement":
      return lowerTry(context, syntax);
    default:
      throw context.source.error(syntax, `Cleave cannot partition a script with a ${syntax.type}`);
  }
}

/**
 * @param {Context} context
 * @param {ES.Node} syntax
 */
function reserveTarget(context, syntax) {
  const id = context.at(syntax).nothing();
  context.targets.set(syntax, id);
  for (let it = syntax; isLabelledLoop(it); it = it.parent) context.targets.set(it.parent, id);
  return id;
}

/**
 * @param {Context} context
 * @param {ES.BreakStatement | ES.ContinueStatement} jump
 */
function targetOf(context, jump) {
  const target = ancestorOf(jump, (it) => {
    if (jump.label) return it.type === "LabeledStatement" && it.label.name === jump.label.name;
    return isLoop(it) || (it.type === "SwitchStatement" && jump.type === "BreakStatement");
  });
  return /** @type {number} */ (target && context.targets.get(target));
}

/**
 * @param {Context} context
 * @param {ES.SwitchStatement} syntax
 */
function lowerSwitch(context, syntax) {
  const [at, id] = [context.at(syntax), reserveTarget(context, syntax)];
  const compared = [syntax.discriminant, ...syntax.cases.flatMap((it) => it.test ?? [])];
  const test = at.operation(compared.map((it) => lowerExpression(context, it)));
  const arms = syntax.cases.map((it) => at.block(lowerStatements(context, it.consequent)));
  return at.fill(id, { kind: "branch", test, arms: [...arms, at.block([])] });
}

/**
 * @param {Context} context
 * @param {ES.WhileStatement | ES.DoWhileStatement | ES.ForStatement} syntax
 */
function lowerWhile(context, syntax) {
  const [at, id] = [context.at(syntax), reserveTarget(context, syntax)];
  const { init, update } = syntax.type === "ForStatement" ? syntax : {};
  // The start is inside the loop's node, because it goes with the loop if that is skipped.
  const lowerStart = init?.type === "VariableDeclaration" ? lowerStatement : lowerExpression;
  const start = init ? [lowerStart(context, init)] : [];
  const test = at.block([...start, lowerOptional(context, syntax, syntax.test)]);
  const body = [lowerStatement(context, syntax.body), lowerOptional(context, syntax, update)];
  return at.fill(id, { kind: "loop", test, item: null, body: at.block(body) });
}

/**
 * @param {Context} context
 * @param {ES.ForInStatement | ES.ForOfStatement} syntax
 */
function lowerForEach(context, syntax) {
  const [at, id] = [context.at(syntax), reserveTarget(context, syntax)];
  let test = lowerExpression(context, syntax.right);
  if (syntax.type === "ForInStatement") {
    const name = `${context.program.libraries.nameGlobal(context.source, "Object")}.keys`;
    const callee = at.add({ kind: "library", name });
    test = at.add({ kind: "call", callee, arguments: [{ name: null, value: test }] });
  }
  const target = targetOfLoop(syntax);
  const named = context.variableOf(target);
  const item = named ?? context.temporary();
  const binding = named === undefined ? [bind(context, target, at.read(item))] : [];
  const body = at.block([
    ...binding,
    lowerStatement(context, syntax.body),
    ...lowerDisposals(context, [syntax.left]),
  ]);
  return at.fill(id, { kind: "loop", test, item, body });
}

/** @param {ES.ForInStatement | ES.ForOfStatement} loop */
export const targetOfLoop = ({ left }) =>
  left.type === "VariableDeclaration" ? left.declarations[0].id : left;

/**
 * @param {Context} context
 * @param {ES.TryStatement} syntax
 */
function lowerTry(context, syntax) {
  const at = context.at(syntax);
  const { handler, finalizer } = syntax;
  let node = lowerStatement(context, syntax.block);
  if (handler) {
    const caught = context.temporary();
    const handlers = handler.param ? [bind(context, handler.param, at.read(caught))] : [];
    handlers.push(lowerStatement(context, handler.body));
    node = at.add({ kind: "try", body: node, caught, handlers: [at.block(handlers)] });
  }
  return finalizer ? at.block([node, lowerStatement(context, finalizer)]) : node;
}

/**
 * @param {ES.Node} node
 * @returns {boolean}
 */
function isForEach(node) {
  if (node.type === "ChainExpression") return isForEach(node.expression);
  const callee = node.type === "CallExpression" ? node.callee : undefined;
  return callee?.type === "MemberExpression" && keyOf(callee) === "forEach";
}
