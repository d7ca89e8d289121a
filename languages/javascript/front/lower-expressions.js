// Lowers expressions.

/** @import * as ES from "estree" */
/** @import { Context } from "./context.js" */
/** @import { Builder } from "./program.js" */
/** @import { Entry, Key } from "./types.js" */

import { NAMESPACE } from "./links.js";
import {
  lowerDefinition,
  lowerObject,
  lowerPromise,
  lowerResolvers,
  lowerSuperCall,
} from "./lower-definitions.js";
import { lowerAssignment } from "./lower-targets.js";
import { field, index, spread } from "./program.js";
import { isImportMeta, keyOf, suspensionIn } from "./syntax.js";

/** The expressions that can branch or loop, which are the only ones worth giving up. */
const REPLACEABLE = /^(Conditional|Logical|Assignment|Call|New|Chain)Expression$/;

/**
 * @param {Context} context
 * @param {ES.Node} syntax
 * @returns {number}
 */
export function lowerExpression(context, syntax) {
  const { program } = context;
  const node = lowerLink(context, syntax) ?? lowerKind(context, syntax);
  program.nodeOf.set(syntax, node);
  if (isReplaceable(syntax) && !program.linkOf.has(syntax)) program.nodes[node].form = "expression";
  else if (syntax.type === "MemberExpression" && suspensionIn(syntax))
    delete program.nodes[node].form;
  return node;
}

/**
 * Whether an expression means the same inside an arrow function.
 * @param {ES.Node} syntax
 */
export function isReplaceable(syntax) {
  if (!REPLACEABLE.test(syntax.type) || isInChain(syntax) || suspensionIn(syntax)) return false;
  const { parent } = syntax;
  const isReference = parent.type === "UnaryExpression" && parent.operator === "delete";
  return !isReference && !(syntax.type === "CallExpression" && syntax.callee.type === "Super");
}

/**
 * Whether an expression is one of the links of an optional chain.
 * @param {ES.Node} syntax
 * @returns {boolean}
 */
function isInChain(syntax) {
  const { parent } = syntax;
  if (syntax.type !== "MemberExpression" && syntax.type !== "CallExpression") return false;
  if (parent.type === "ChainExpression") return true;
  const isFirst =
    (parent.type === "MemberExpression" && parent.object === syntax) ||
    (parent.type === "CallExpression" && parent.callee === syntax);
  return isFirst && isInChain(parent);
}

/**
 * @param {Context} context
 * @param {ES.Node} parent
 * @param {ES.Node | null | undefined} syntax
 */
export const lowerOptional = (context, parent, syntax) =>
  syntax ? lowerExpression(context, syntax) : context.at(parent).nothing();

/**
 * Lowers an expression that names a module, an export or a global, if it is one.
 * @param {Context} context
 * @param {ES.Node} syntax
 */
function lowerLink(context, syntax) {
  const { links, program, source } = context;
  const at = context.at(syntax);
  const imported = links.importOf(syntax);
  const live = links.liveImport(source, source.variableOf(syntax));
  const variable = live ? undefined : context.variableOf(syntax);
  if (variable !== undefined) return at.read(variable);
  /** @type {(name: string) => number} */
  const global = (name) =>
    at.add({ kind: "library", name: program.libraries.nameGlobal(source, name) });
  let node;
  if (imported) node = links.lower(at, source, imported, NAMESPACE);
  else if (live) node = links.lower(at, source, live.imported, live.name);
  else if (links.ownObjects.has(syntax)) node = at.add({ kind: "module", file: source.id });
  else if (isImportMeta(syntax)) node = global("import.meta");
  else if (syntax.type === "Identifier" && syntax.name !== "undefined") node = global(syntax.name);
  if (node !== undefined) program.linkOf.set(syntax, node);
  return node;
}

/**
 * @param {Context} context
 * @param {ES.Node} syntax
 * @returns {number}
 */
function lowerKind(context, syntax) {
  const at = context.at(syntax);
  /** @type {(child: ES.Node) => number} */
  const lower = (child) => lowerExpression(context, child);
  /** @type {(name: string, operands: Entry[]) => number} */
  const callGlobal = (name, operands) => {
    const library = context.program.libraries.nameGlobal(context.source, name);
    const callee = at.add({ kind: "library", name: library });
    return at.add({ kind: "call", callee, arguments: operands });
  };
  switch (syntax.type) {
    case "Identifier":
    case "MetaProperty":
    case "PrivateIdentifier":
      return at.nothing();
    case "Literal":
      // A regular expression has state: where its next search starts.
      if ("regex" in syntax) return callGlobal("RegExp", []);
      return at.add({ kind: "constant", is_literal: syntax.raw !== "null" });
    case "TemplateLiteral":
      if (syntax.expressions.length === 0) return at.add({ kind: "constant", is_literal: true });
      return at.operation(syntax.expressions.map(lower));
    case "ThisExpression":
    case "Super":
      return context.receiver === null ? at.nothing() : at.read(context.receiver);
    case "ArrayExpression":
      return lowerArray(context, syntax);
    case "ObjectExpression":
      return lowerObject(context, syntax);
    case "FunctionExpression":
    case "ArrowFunctionExpression":
    case "ClassExpression":
      return lowerDefinition(context, syntax);
    case "UnaryExpression":
      return lowerUnary(context, syntax);
    case "BinaryExpression":
      return at.operation([lower(syntax.left), lower(syntax.right)]);
    case "LogicalExpression":
      return at.choice(lower(syntax.left), lower(syntax.right));
    case "ConditionalExpression": {
      const [test, ...arms] = [syntax.test, syntax.consequent, syntax.alternate].map(lower);
      return at.add({ kind: "branch", test, arms });
    }
    case "AssignmentExpression":
    case "UpdateExpression":
      return lowerAssignment(context, syntax);
    case "SequenceExpression":
      return at.block(syntax.expressions.map(lower));
    case "MemberExpression":
      return at.get(lower(syntax.object), lowerKey(context, syntax));
    case "ChainExpression":
      return lower(syntax.expression);
    case "CallExpression":
    case "NewExpression": {
      if (syntax.callee.type === "Super") return lowerSuperCall(context, syntax);
      if (isNewPromise(context, syntax)) return lowerPromise(context, syntax);
      if (isWithResolvers(context, syntax)) return lowerResolvers(context, syntax);
      if (isComputedInsertion(syntax)) return lowerComputedInsertion(context, syntax);
      if (isUseByStack(context, syntax)) return lowerUseByStack(context, syntax);
      const [callee, is_new] = [lower(syntax.callee), syntax.type === "NewExpression"];
      const operands = lowerArguments(context, syntax.arguments);
      return at.add({ kind: "call", callee, arguments: operands, is_new });
    }
    case "TaggedTemplateExpression": {
      const callee = lower(syntax.tag);
      const values = lowerArguments(context, syntax.quasi.expressions);
      const strings = { name: null, value: at.nothing() };
      return at.add({ kind: "call", callee, arguments: [strings, ...values] });
    }
    case "ImportExpression":
      return callGlobal("import", lowerArguments(context, [syntax.source]));
    case "AwaitExpression":
      // To the core a promise is its value, whose fields an operation would blur.
      return at.block([lower(syntax.argument)]);
    case "YieldExpression": {
      const value = lowerOptional(context, syntax, syntax.argument);
      if (!syntax.delegate) return at.add({ kind: "yield", value });
      const item = context.temporary();
      const body = at.add({ kind: "yield", value: at.read(item) });
      return at.add({ kind: "loop", test: value, item, body });
    }
    default:
      throw context.source.error(syntax, `Cleave cannot partition a script with a ${syntax.type}`);
  }
}

/**
 * @param {Context} context
 * @param {ES.CallExpression} syntax
 */
const isNewPromise = (context, syntax) =>
  syntax.type === "NewExpression" &&
  context.source.isGlobal(syntax.callee, "Promise") &&
  syntax.arguments.length === 1 &&
  syntax.arguments[0].type !== "SpreadElement";

/**
 * @param {Context} context
 * @param {ES.CallExpression} syntax
 */
const isWithResolvers = (context, { callee, arguments: operands }) =>
  callee.type === "MemberExpression" &&
  context.source.isGlobal(callee.object, "Promise") &&
  keyOf(callee) === "withResolvers" &&
  operands.length === 0;

/** @param {ES.CallExpression} syntax */
const isComputedInsertion = ({ callee, arguments: operands }) =>
  callee.type === "MemberExpression" &&
  keyOf(callee) === "getOrInsertComputed" &&
  operands.length === 2 &&
  operands.every((it) => it.type !== "SpreadElement");

/**
 * To the core, a mutator stores a function and does not call it. So the call is one more argument.
 * @param {Context} context
 * @param {ES.CallExpression} syntax
 */
function lowerComputedInsertion(context, syntax) {
  const at = context.at(syntax);
  const callee = lowerExpression(context, syntax.callee);
  const [key, compute] = [context.temporary(), context.temporary()];
  const given = [key, compute].map((variable, position) =>
    at.assign(variable, lowerExpression(context, syntax.arguments[position])),
  );
  const operands = [{ name: null, value: at.read(key) }];
  const computed = at.add({ kind: "call", callee: at.read(compute), arguments: operands });
  const values = [...given, at.choice(at.read(key), computed)];
  return at.add({
    kind: "call",
    callee,
    arguments: values.map((value) => ({ name: null, value })),
  });
}

/**
 * Much else has a method called `use`, so it counts only in a module that names such a stack.
 * @param {Context} context
 * @param {ES.CallExpression} syntax
 */
const isUseByStack = ({ source }, { callee, arguments: operands }) =>
  callee.type === "MemberExpression" &&
  keyOf(callee) === "use" &&
  operands.length === 1 &&
  operands[0].type !== "SpreadElement" &&
  source.top.through.some((it) => /^(Async)?DisposableStack$/.test(it.identifier.name));

/**
 * `stack.use(resource)`. The core would not see the stack dispose of it, so that is put here.
 * @param {Context} context
 * @param {ES.CallExpression} syntax
 */
function lowerUseByStack(context, syntax) {
  const [at, resource] = [context.at(syntax), context.temporary()];
  const callee = lowerExpression(context, syntax.callee);
  const given = at.assign(resource, lowerExpression(context, syntax.arguments[0]));
  const operands = [given, lowerDisposal(at, resource)].map((value) => ({ name: null, value }));
  return at.add({ kind: "call", callee, arguments: operands });
}

/**
 * Calls whichever method disposes of a variable's value, unless that is null.
 * @param {Builder} at
 * @param {number} variable
 */
export function lowerDisposal(at, variable) {
  const calls = ["Symbol.dispose", "Symbol.asyncDispose"].map((name) =>
    at.add({ kind: "call", callee: at.get(at.read(variable), field(name)), arguments: [] }),
  );
  return at.choice(at.read(variable), at.block([...calls, at.nothing()]));
}

/**
 * @param {Context} context
 * @param {ES.MemberExpression | ES.Property | ES.PropertyDefinition} syntax
 * @returns {Key}
 */
export function lowerKey(context, syntax) {
  const name = keyOf(syntax);
  if (name !== undefined) return field(name);
  return index(lowerExpression(context, "property" in syntax ? syntax.property : syntax.key));
}

/**
 * @param {Context} context
 * @param {ES.Node[]} operands
 * @returns {Entry[]}
 */
export const lowerArguments = (context, operands) =>
  operands.map((it) =>
    it.type === "SpreadElement"
      ? spread(lowerExpression(context, it.argument))
      : { name: null, value: lowerExpression(context, it) },
  );

/**
 * @param {Context} context
 * @param {ES.ArrayExpression} syntax
 */
function lowerArray(context, syntax) {
  let hasShifted = false;
  const entries = syntax.elements.flatMap((element, position) => {
    if (!element) return [];
    const [entry] = lowerArguments(context, [element]);
    hasShifted ||= element.type === "SpreadElement";
    return hasShifted ? entry : { ...entry, name: String(position) };
  });
  return context.at(syntax).container(entries);
}

/**
 * @param {Context} context
 * @param {ES.UnaryExpression} syntax
 */
function lowerUnary(context, syntax) {
  const at = context.at(syntax);
  const { argument, operator } = syntax;
  const member = argument.type === "ChainExpression" ? argument.expression : argument;
  if (operator === "delete" && member.type === "MemberExpression") {
    return at.set(lowerExpression(context, member.object), lowerKey(context, member), at.nothing());
  }
  const operand = lowerExpression(context, argument);
  if (operator === "-" && argument.type === "Literal") return operand;
  return operator === "void" ? at.block([operand, at.nothing()]) : at.operation([operand]);
}
