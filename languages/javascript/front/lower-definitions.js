// Lowers functions, classes and object literals.

/** @import * as ES from "estree" */
/** @import { Context } from "./context.js" */
/** @import { Entry, Member, Parameter } from "./types.js" */

import { lowerArguments, lowerExpression, lowerKey, lowerOptional } from "./lower-expressions.js";
import { lowerStatement, lowerStatements } from "./lower-statements.js";
import { bind } from "./lower-targets.js";
import { field, spread } from "./program.js";
import { ancestorOf, idOf, isClass, isFunction, keyOf, memberNameOf } from "./syntax.js";

/** The members that the language calls by itself. */
const IMPLICIT = /^(toString|valueOf|toJSON|next|then|Symbol\.\w+)$/;

/**
 * @param {Context} context
 * @param {ES.Function | ES.ClassDeclaration | ES.ClassExpression} syntax
 */
export function lowerDefinition(context, syntax) {
  const node = isClass(syntax) ? lowerClass(context, syntax) : lowerWithPrototype(context, syntax);
  const ownName = syntax.type.endsWith("Expression") && idOf(syntax);
  const isUsed = ownName && context.source.variableOf(ownName)?.references.length;
  return isUsed ? bind(context, ownName, node) : node;
}

/**
 * A function whose prototype is given methods or a base is a class, and their statements go where it goes.
 * @param {Context} context
 * @param {ES.Function} syntax
 */
function lowerWithPrototype(context, syntax) {
  const value = lowerFunction(context, syntax, []);
  const prototype = context.prototypes.get(syntax);
  if (!prototype) return value;
  /** @type {Member[]} */
  const members = [{ name: "new", value, trigger: "call" }];
  const bases = [];
  for (const { statement, method, base } of prototype) {
    if (base) bases.push(lowerExpression(context, base));
    if (method) {
      const { name } = method;
      members.push({
        name,
        value: lowerExpression(context, method.value),
        trigger: triggerOf(name),
      });
    }
    context.program.followers.set(statement, syntax);
  }
  const name = /** @type {string} */ (context.names.get(syntax));
  return context.at(syntax).add({ kind: "class", name, bases, members });
}

/** @param {string | undefined} name a method's, unless it is computed */
const triggerOf = (name) => (!name || IMPLICIT.test(name) ? "implicit" : "call");

/**
 * @param {Context} context
 * @param {ES.Node} syntax
 * @param {string} name
 * @param {() => { parameters: Parameter[], body: number }} lowerInside
 */
function addFunction(context, syntax, name, lowerInside) {
  const { program, source } = context;

  const id = program.functions.push({ name, receiver: null, parameters: [], body: 0 }) - 1;
  const scope = { function: id };
  context.functions.set(syntax, id);
  const receiver =
    syntax.type === "ArrowFunctionExpression"
      ? null
      : program.addVariable({ name: "this", scope, source, owner: syntax });
  const inside = context.within(scope, receiver ?? context.receiver, lowerInside);
  Object.assign(program.functions[id], { receiver }, inside);
  return context.at(syntax).add({ kind: "function", function: id });
}

/**
 * @param {Context} context
 * @param {ES.Function} syntax
 * @param {ES.PropertyDefinition[]} fields those that it initializes, as a constructor
 */
function lowerFunction(context, syntax, fields) {
  const at = context.at(syntax);
  return addFunction(context, syntax, /** @type {string} */ (context.names.get(syntax)), () => {
    /** @type {number[]} */
    const start = [];
    const parameters = syntax.params.map((it) => lowerParameter(context, it, start));
    const all = context.source.scopes.acquire(syntax, true)?.set.get("arguments");
    if (all?.references.length && all.defs.length === 0) {
      if (!parameters.at(-1)?.is_rest)
        parameters.push({ variable: context.temporary(), is_rest: true });
      const entries = parameters.map(({ variable, is_rest }) =>
        is_rest ? spread(at.read(variable)) : { name: null, value: at.read(variable) },
      );
      start.push(at.assign(context.declare(all), at.container(entries)));
    }
    start.push(...lowerFields(context, fields));
    const { body } = syntax;
    const rest =
      body.type === "BlockStatement"
        ? lowerStatement(context, body)
        : context.at(body).add({ kind: "return", value: lowerExpression(context, body) });
    return { parameters, body: at.block([...start, rest]) };
  });
}

/**
 * @param {Context} context
 * @param {ES.Pattern} syntax
 * @param {number[]} start gets what binds it
 * @returns {Parameter}
 */
function lowerParameter(context, syntax, start) {
  const at = context.at(syntax);
  const is_rest = syntax.type === "RestElement";
  const target = is_rest
    ? syntax.argument
    : syntax.type === "AssignmentPattern"
      ? syntax.left
      : syntax;
  const named = context.variableOf(target);
  const variable = named ?? context.temporary();
  if (syntax.type === "AssignmentPattern") {
    const value = lowerExpression(context, syntax.right);
    start.push(at.choice(at.nothing(), at.assign(variable, value)));
  }
  if (named === undefined) start.push(bind(context, target, at.read(variable)));
  return { variable, is_rest };
}

/**
 * @param {Context} context
 * @param {ES.PropertyDefinition[]} fields
 */
const lowerFields = (context, fields) =>
  fields.map((it) => {
    const at = context.at(it);
    const receiver = at.read(/** @type {number} */ (context.receiver));
    return at.set(receiver, lowerKey(context, it), lowerOptional(context, it, it.value));
  });

/**
 * @param {Context} context
 * @param {ES.ClassDeclaration | ES.ClassExpression} syntax
 */
function lowerClass(context, syntax) {
  const at = context.at(syntax);
  const name = /** @type {string} */ (context.names.get(syntax));
  const bases = syntax.superClass ? [lowerExpression(context, syntax.superClass)] : [];
  const elements = syntax.body.body;
  const fields = elements.flatMap((it) =>
    it.type === "PropertyDefinition" && !it.static ? it : [],
  );
  const itself = (syntax.id ? context.variableOf(syntax.id) : undefined) ?? null;
  /** @type {Member[]} */
  const members = [];
  /** @type {(name: string, lower: () => number) => void} */
  const addStatic = (name, lower) => {
    members.push({ name, value: context.within(context.scope, itself, lower), trigger: "call" });
  };
  for (const it of elements) {
    if (it.type === "StaticBlock") {
      addStatic("static", () => at.block([...lowerStatements(context, it.body), at.nothing()]));
    } else if (it.type === "PropertyDefinition") {
      if (it.static) addStatic(keyOf(it) ?? "", () => lowerOptional(context, it, it.value));
    } else if (it.kind === "constructor") {
      members.push({
        name: "new",
        value: lowerFunction(context, it.value, fields),
        trigger: "call",
      });
    } else {
      members.push(lowerMethod(context, it));
    }
  }
  const needsConstructor = fields.length > 0 || hasBuiltInBase(context, syntax);
  if (needsConstructor && !members.some((it) => it.name === "new")) {
    const value = addFunction(context, syntax, `${name}.constructor`, () => {
      const variable = context.temporary();
      const start = bases.map(() => callBase(context, syntax, [spread(at.read(variable))]));
      const body = at.block([...start, ...lowerFields(context, fields)]);
      return { parameters: [{ variable, is_rest: true }], body };
    });
    members.push({ name: "new", value, trigger: "call" });
  }
  return at.add({ kind: "class", name, bases, members });
}

/**
 * @param {Context} context
 * @param {ES.MethodDefinition | ES.Property} syntax
 * @returns {Member}
 */
function lowerMethod(context, syntax) {
  const name = memberNameOf(syntax);
  const key = name === undefined ? [lowerExpression(context, syntax.key)] : [];
  const method = lowerExpression(context, syntax.value);
  const value = key.length > 0 ? context.at(syntax).block([...key, method]) : method;
  if (syntax.kind === "get" || syntax.kind === "set") {
    return { name: name ?? "", value, trigger: "access" };
  }
  return { name: name ?? "", value, trigger: triggerOf(name) };
}

/**
 * @param {Context} context
 * @param {ES.Class} definition
 */
const hasBuiltInBase = (context, { superClass }) =>
  superClass?.type === "Identifier" && context.source.isGlobal(superClass, superClass.name);

/**
 * @param {Context} context
 * @param {ES.CallExpression} syntax
 */
export const lowerSuperCall = (context, syntax) =>
  callBase(context, syntax, lowerArguments(context, syntax.arguments));

/**
 * @param {Context} context
 * @param {ES.Node} syntax `super(...)`, or a class that implies it
 * @param {Entry[]} operands
 */
function callBase(context, syntax, operands) {
  const at = context.at(syntax);
  const definition = /** @type {ES.Class} */ (
    isClass(syntax) ? syntax : ancestorOf(syntax, isClass)
  );
  const receiver = at.read(/** @type {number} */ (context.receiver));
  if (!hasBuiltInBase(context, definition)) {
    return at.add({ kind: "call", callee: at.get(receiver, field("new")), arguments: operands });
  }
  const isError = /** @type {ES.Identifier} */ (definition.superClass).name.endsWith("Error");
  const contents = at.operation(operands.map((it) => it.value));
  return at.set(receiver, isError ? field("message") : at.anyKey(), contents);
}

/**
 * @param {Context} context
 * @param {ES.ObjectExpression} syntax
 */
export function lowerObject(context, syntax) {
  const at = context.at(syntax);
  /** @type {(it: ES.Node) => boolean} */
  const isTriggered = (it) =>
    it.type === "Property" &&
    (it.kind !== "init" || (isFunction(it.value) && IMPLICIT.test(memberNameOf(it) ?? "")));
  /** @type {Entry[]} */
  const entries = [];
  for (const it of syntax.properties) {
    if (it.type === "SpreadElement") {
      entries.push(spread(lowerExpression(context, it.argument)));
    } else if (!isTriggered(it)) {
      const key = lowerKey(context, it);
      if (key.index !== null) entries.push({ name: null, value: key.index });
      entries.push({
        name: key.field,
        value: lowerExpression(context, it.value),
      });
    }
  }
  const members = syntax.properties.flatMap((it) =>
    it.type === "Property" && isTriggered(it) ? lowerMethod(context, it) : [],
  );
  if (members.length === 0) return at.container(entries);
  // Only a class can say what triggers a member, so this is the one instance of a class.
  const object = context.temporary();
  const callee = at.add({ kind: "class", name: "Object", bases: [], members });
  const made = at.assign(object, at.add({ kind: "call", callee, arguments: [], is_new: true }));
  const writes = entries.map(({ name, value, is_spread }) => {
    const key = name === null ? at.anyKey() : field(name);
    return at.set(at.read(object), key, is_spread ? at.get(value, at.anyKey()) : value);
  });
  return at.block([made, ...writes, at.read(object)]);
}

/**
 * `new Promise(executor)`, whose value is also whatever the executor settles it with.
 * @param {Context} context
 * @param {ES.CallExpression} syntax
 */
export function lowerPromise(context, syntax) {
  const at = context.at(syntax);
  const [executor, outcome] = [context.temporary(), context.temporary()];
  const settle = addSettler(context, syntax, outcome);
  const callee = lowerExpression(context, syntax.callee);
  const given = at.assign(executor, lowerExpression(context, syntax.arguments[0]));
  const made = at.add({ kind: "call", callee, arguments: [{ name: null, value: given }] });
  const settlers = [spread(at.container([{ name: null, value: settle }]))];
  const run = at.add({ kind: "call", callee: at.read(executor), arguments: settlers });
  return at.choice(made, at.block([run, at.read(outcome)]));
}

/**
 * `Promise.withResolvers()`, whose promise is likewise whatever its functions are given.
 * @param {Context} context
 * @param {ES.CallExpression} syntax
 */
export function lowerResolvers(context, syntax) {
  const at = context.at(syntax);
  const [outcome, settle] = [context.temporary(), context.temporary()];
  const made = at.add({
    kind: "call",
    callee: lowerExpression(context, syntax.callee),
    arguments: [],
  });
  return at.container([
    { name: "resolve", value: at.assign(settle, addSettler(context, syntax, outcome)) },
    { name: "reject", value: at.read(settle) },
    { name: "promise", value: at.block([at.assign(outcome, made), at.read(outcome)]) },
  ]);
}

/**
 * A function that writes its argument to a variable.
 * @param {Context} context
 * @param {ES.Node} syntax
 * @param {number} outcome
 */
function addSettler(context, syntax, outcome) {
  const at = context.at(syntax);
  return addFunction(context, syntax, "<resolve>", () => {
    const variable = context.temporary();
    // What awaits the promise needs this call even if its value is secret. The rehearsal leaves out
    // nothing that throws, so the core is told of an exception that goes nowhere.
    const raise = at.add({ kind: "raise", value: at.nothing() });
    const kept = at.add({ kind: "try", body: raise, caught: null, handlers: [at.block([])] });
    const body = at.block([at.assign(outcome, at.read(variable)), kept]);
    return { parameters: [{ variable, is_rest: false }], body };
  });
}
