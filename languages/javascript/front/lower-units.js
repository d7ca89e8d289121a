// Cuts each module into units, in the order in which they take effect.

/** @import * as ES from "estree" */
/** @import { Graph, Import } from "./graph.js" */
/** @import { Unit } from "./program.js" */
/** @import { Source } from "./source.js" */

import { Context } from "./context.js";
import { defaultLocalOf, importedName, Links, NAMESPACE } from "./links.js";
import { lowerDefinition } from "./lower-definitions.js";
import { lowerExpression } from "./lower-expressions.js";
import { lowerDeclarator, lowerStatement } from "./lower-statements.js";
import { field, Program } from "./program.js";
import { isClass, isFunction, isImportMeta, keyOf, listedName } from "./syntax.js";

/** @typedef {Omit<Unit, "source" | "statement">} Part */

/** @param {Graph} graph */
export function lower(graph) {
  const program = new Program(graph);
  const links = new Links(program);
  for (const source of graph.sources) {
    const context = new Context(program, source, links);
    for (const statement of source.tree.body) {
      const guarded = mainGuardOf(source, statement);
      if (guarded?.type === "BlockStatement") context.bodies.add(guarded);
    }
    program.units.push(...lowerBody(context, source.tree.body));
  }
  return program;
}

/**
 * What `if (import.meta.main)` or `if (require.main === module)` guards.
 * @param {Source} source
 * @param {ES.Node} node
 */
export function mainGuardOf(source, node) {
  if (node.type !== "IfStatement" || node.alternate || node.parent !== source.tree)
    return undefined;
  const { test } = node;
  if (test.type === "MemberExpression" && isImportMeta(test.object) && keyOf(test) === "main")
    return node.consequent;
  if (test.type !== "BinaryExpression" || !/^===?$/.test(test.operator)) return undefined;
  const sides = [test.left, test.right];
  /** @type {(side: ES.Node) => boolean} */
  const isMain = (it) =>
    it.type === "MemberExpression" && source.isGlobal(it.object, "require") && keyOf(it) === "main";
  const isGuard = sides.some(isMain) && sides.some((it) => source.isGlobal(it, "module"));
  return isGuard ? node.consequent : undefined;
}

/**
 * @param {Context} context
 * @param {ES.Node[]} statements
 * @returns {Unit[]}
 */
function lowerBody(context, statements) {
  const { source } = context;
  const groups = statements.map((statement) => {
    const guarded = mainGuardOf(source, statement);
    if (guarded && source.id !== 0) return { rank: 2, units: [] };
    if (guarded?.type === "BlockStatement") {
      return { rank: 2, units: lowerBody(context, guarded.body) };
    }
    const parts = partsOf(context, guarded ?? statement);
    const units = parts.map((part) => ({ source, statement, ...part }));
    return { rank: units[0]?.isHoisted ? Number(units[0].kind !== "link") : 2, units };
  });
  return groups.sort((a, b) => a.rank - b.rank).flatMap((it) => it.units);
}

/**
 * @param {Context} context
 * @param {ES.Node} syntax
 * @returns {Part[]}
 */
function partsOf(context, syntax) {
  const { links } = context;
  const imported = links.importOf(syntax);
  if (imported) return importParts(context, syntax, imported);
  if (links.aliases.has(syntax)) return [emptyLink(context, syntax)];
  const methods = [...context.prototypes.values()].flat();
  if (methods.some((it) => it.statement === syntax))
    return [{ ...emptyLink(context, syntax), kind: "statement" }];
  switch (syntax.type) {
    case "EmptyStatement":
      return [];
    case "ExportNamedDeclaration":
      return syntax.declaration
        ? partsOf(context, syntax.declaration)
        : [emptyLink(context, syntax)];
    case "ExportDefaultDeclaration": {
      const value = /** @type {ES.Node} */ (syntax.declaration);
      const local = defaultLocalOf(context.source, syntax);
      if (local) return local === value ? [emptyLink(context, syntax)] : partsOf(context, value);
      return [exportedValue(context, value, value, "default")];
    }
    case "FunctionDeclaration":
    case "ClassDeclaration": {
      const body = lowerStatement(context, syntax);
      const [variable, isHoisted] = [context.variableOf(syntax.id), isFunction(syntax)];
      return [{ kind: "definition", body, syntax, variable, isHoisted }];
    }
    case "VariableDeclaration":
      return syntax.declarations.flatMap((it) => declaratorParts(context, it));
    case "ExpressionStatement":
      return "directive" in syntax ? [] : expressionParts(context, syntax);
    default:
      return [{ kind: "statement", body: lowerStatement(context, syntax), syntax }];
  }
}

/**
 * @param {Context} context
 * @param {ES.Node} syntax
 * @returns {Part}
 */
const emptyLink = (context, syntax) => ({
  kind: "link",
  body: context.at(syntax).block([]),
  syntax,
});

/**
 * @param {Context} context
 * @param {ES.Node} syntax
 * @param {number} variable
 * @param {number} origin
 * @returns {Part}
 */
function link(context, syntax, variable, origin) {
  const body = context.at(syntax).assign(variable, origin);
  return { kind: "link", body, syntax, variable, origin };
}

/** @param {ES.Node | null | undefined} value */
const isDefinition = (value) => Boolean(value && (isFunction(value) || isClass(value)));

/**
 * Each name is a unit, since the enclave may have one part of a library and lack another.
 * @param {Context} context
 * @param {ES.Node} syntax
 * @param {Import} imported
 * @returns {Part[]}
 */
function importParts(context, syntax, imported) {
  const { links, program, source } = context;
  /** @type {[ES.Node, number | undefined, string][]} */
  const names = [];
  /** @type {(node: ES.Node, exported: ES.Identifier | ES.Literal, name: string) => void} */
  const passOn = (node, exported, name) => {
    const id = /** @type {number} */ (links.exportsOf(source).get(listedName(exported)));
    if (program.variables[id].source === source) names.push([node, id, name]);
  };
  if (syntax.type === "ImportDeclaration") {
    for (const it of syntax.specifiers) {
      if (links.liveImport(source, source.variableOf(it.local))) continue;
      names.push([it, context.variableOf(it.local), importedName(it)]);
    }
  } else if (syntax.type === "ExportNamedDeclaration") {
    for (const it of syntax.specifiers) passOn(it, it.exported, listedName(it.local));
  } else if (syntax.type === "ExportAllDeclaration" && syntax.exported) {
    passOn(syntax, syntax.exported, NAMESPACE);
  }
  return names.map(([node, variable, name]) => {
    const origin = links.lower(context.at(node), source, imported, name);
    return { ...link(context, node, /** @type {number} */ (variable), origin), isHoisted: true };
  });
}

/**
 * @param {Context} context
 * @param {ES.VariableDeclarator} syntax
 * @returns {Part[]}
 */
function declaratorParts(context, syntax) {
  const required = requireParts(context, syntax);
  if (required) return required;
  const body = lowerDeclarator(context, syntax);
  const variable = context.variableOf(syntax.id);
  const kind = variable !== undefined && isDefinition(syntax.init) ? "definition" : "statement";
  return [{ kind, body, syntax, variable }];
}

/**
 * The links of `x = require(...)`, `x = require(...).y` and `{ a, b: c } = require(...)`.
 * @param {Context} context
 * @param {ES.VariableDeclarator} syntax
 */
function requireParts(context, syntax) {
  /** @type {string[]} */
  const path = [];
  /** @type {ES.Node | null | undefined} */
  let call = syntax.init;
  for (; call?.type === "MemberExpression"; call = call.object) {
    const key = keyOf(call);
    if (key === undefined) return undefined;
    path.unshift(key);
  }
  const imported = call?.type === "CallExpression" && context.links.importOf(call);
  const names = imported && plainBindings(syntax.id, path);
  if (!names) return undefined;
  return names.map(({ identifier, keys: [first = NAMESPACE, ...rest] }) => {
    const at = context.at(identifier);
    const start = context.links.lower(at, context.source, imported, first);
    const origin = rest.reduce((object, key) => at.get(object, field(key)), start);
    return link(context, syntax, /** @type {number} */ (context.variableOf(identifier)), origin);
  });
}

/**
 * The names that a pattern binds and the keys that lead to each, if that is all it does.
 * @param {ES.Node} pattern
 * @param {string[]} keys
 * @returns {{ identifier: ES.Node, keys: string[] }[] | undefined}
 */
function plainBindings(pattern, keys) {
  if (pattern.type === "Identifier") return [{ identifier: pattern, keys }];
  if (pattern.type !== "ObjectPattern") return undefined;
  const all = [];
  for (const it of pattern.properties) {
    const key = it.type === "Property" ? keyOf(it) : undefined;
    const inner = it.type === "Property" && key && plainBindings(it.value, [...keys, key]);
    if (!inner) return undefined;
    all.push(...inner);
  }
  return all;
}

/**
 * @param {Context} context
 * @param {ES.ExpressionStatement} syntax
 * @returns {Part[]}
 */
function expressionParts(context, syntax) {
  const { links } = context;
  const { expression } = syntax;
  if (links.importOf(expression)) return [emptyLink(context, syntax)];
  if (expression.type === "AssignmentExpression" && expression.operator === "=") {
    const { left, right } = expression;
    if (links.lists.has(syntax) && right.type === "ObjectExpression") {
      return /** @type {ES.Property[]} */ (right.properties).map((it) =>
        links.aliases.has(it)
          ? emptyLink(context, it)
          : exportedValue(context, it, it.value, /** @type {string} */ (keyOf(it))),
      );
    }
    const variable = context.variableOf(left);
    if (variable !== undefined && isDefinition(right)) {
      return [{ kind: "definition", body: lowerExpression(context, expression), syntax, variable }];
    }
  }
  return [{ kind: "statement", body: lowerStatement(context, syntax), syntax }];
}

/**
 * @param {Context} context
 * @param {ES.Node} syntax
 * @param {ES.Node} value
 * @param {string} name
 * @returns {Part}
 */
function exportedValue(context, syntax, value, name) {
  const variable = /** @type {number} */ (context.links.exportsOf(context.source).get(name));
  const defines = isFunction(value) || isClass(value);
  const lowered = defines ? lowerDefinition(context, value) : lowerExpression(context, value);
  const body = context.at(syntax).assign(variable, lowered);
  return { kind: defines ? "definition" : "statement", body, syntax, variable };
}
