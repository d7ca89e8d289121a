// Writes what the rehearsal does when it gives a region up.

/** @import * as ES from "estree" */
/** @import { Scope } from "eslint" */
/** @import { RehearsalModule } from "./emit-rehearsal.js" */
/** @import { Piece } from "./printer.js" */
/** @import { Path, Region } from "./types.js" */

import { isReplaceable } from "./lower-expressions.js";
import { keyText } from "./rehearse-operations.js";
import { ancestorOf, contains, isFunction, keyOf, usesThis, walk } from "./syntax.js";

/**
 * @param {RehearsalModule} module
 * @param {ES.Node} node
 * @param {() => Piece} rehearse
 * @returns {Piece}
 */
export function wrapRegion(module, node, rehearse) {
  const id = module.program.nodeOf.get(node) ?? -1;
  const region = module.regions[id];
  const isStatement = node.type.endsWith("Statement");
  if (!region || !(isStatement || isReplaceable(node))) return rehearse();
  const forget = forgetting(module, node, region);
  const isSkipped = module.skipped.has(id);
  if (!isStatement) {
    if (isSkipped) return `$rehearsal.skip(() => { ${forget}})`;
    return ["$rehearsal.region(() => (", rehearse(), `), () => { ${forget}})`];
  }
  const giveUp = forget + continuation(module, node, region);
  if (isSkipped) return `{ ${hoistedVariablesOf(module, node)}${giveUp}}`;
  const isStrictBody =
    node.type === "BlockStatement" &&
    node.body.some((it) => "directive" in it && it.directive === "use strict");
  const first = attempting(region.beforehand.map((path) => spoiling(module, node, path)));
  return [
    `{ ${isStrictBody ? '"use strict"; ' : ""}${first}try { `,
    rehearse(),
    ` } catch ($thrown) { $rehearsal.settle($thrown); ${giveUp}} }`,
  ];
}

/**
 * @param {RehearsalModule} module
 * @param {ES.Node} node
 * @param {Region} region
 */
function forgetting(module, node, { crossing, variables, spoiled }) {
  if (crossing) return `$cleave.stop(${crossing.file}, ${crossing.line}); `;
  // Objects come first, while the variables still lead to them.
  const paths = spoiled.map((path) => spoiling(module, node, path));
  const writes = variables.map((id) => {
    const name = reach(module, node, id);
    return name && name !== "this" ? `${name} = $rehearsal.unknown;` : "";
  });
  return attempting([...paths, ...writes]);
}

/**
 * A variable that is not yet initialized has nothing to forget.
 * @param {string[]} statements
 */
const attempting = (statements) =>
  statements
    .filter(Boolean)
    .map((it) => `try { ${it} } catch {} `)
    .join("");

/**
 * @param {RehearsalModule} module
 * @param {ES.Node} node
 * @param {Path} path
 */
function spoiling(module, node, { variable, fields, last, key }) {
  const start = reach(module, node, variable);
  if (!start) return "";
  const keys = last === null ? fields : [...fields, last];
  const barred = keys.findIndex((it) => it.startsWith("#") && !isPrivateNameVisible(node, it));
  if (barred >= 0 || last === null) {
    const reachable = barred >= 0 ? keys.slice(0, barred) : keys;
    return `$rehearsal.spoilAll(${start}, [${reachable.map(keyText)}]);`;
  }
  const element = key === null ? undefined : reach(module, node, key);
  const narrowing = element ? `, () => ${element}` : "";
  return `$rehearsal.forget(${start}, [${fields.map(keyText)}], ${keyText(last)}${narrowing});`;
}

/**
 * @param {ES.Node} node
 * @param {string} name
 */
const isPrivateNameVisible = (node, name) =>
  ancestorOf(
    node,
    (it) =>
      it.type === "ClassBody" &&
      it.body.some((member) => member.type !== "StaticBlock" && keyOf(member) === name),
  );

/**
 * How code just after a node can name a variable, if it can.
 * @param {RehearsalModule} module
 * @param {ES.Node} node
 * @param {number} id
 */
function reach(module, node, id) {
  const { declared, inside, owner, scope } = module.program.variables[id];
  if (owner) return ancestorOf(node, hasOwnThis) === owner ? "this" : undefined;
  if (!inside) return undefined;
  if (!declared || isVisible(module, node, declared)) return module.spell(id);
  if (typeof scope !== "object" || !("module" in scope)) return undefined;
  module.spell(id);
  return `$links.globals[${id}]`;
}

/** @param {ES.Node} node */
const hasOwnThis = (node) =>
  node.type === "FunctionDeclaration" || node.type === "FunctionExpression";

/**
 * @param {RehearsalModule} module
 * @param {ES.Node} node
 * @param {Scope.Variable} declared
 */
function isVisible({ source }, node, declared) {
  /** @type {Scope.Scope | null} */
  let scope = source.scopeAround(node);
  while (scope && !scope.set.has(declared.name)) scope = scope.upper;
  if (scope?.set.get(declared.name) !== declared) return false;
  // A function's body shares its scope with the parameters, but not once it is wrapped.
  return !declared.defs.some((it) => contains(node, it.name) && !isVar(it));
}

/** @param {Scope.Definition} definition */
const isVar = (definition) => definition.type === "Variable" && definition.parent.kind === "var";

/**
 * @param {RehearsalModule} module
 * @param {ES.Node} node
 */
function hoistedVariablesOf({ source }, node) {
  let text = "";
  walk(node, (it) => {
    if (it.type === "VariableDeclaration" && it.kind === "var") {
      text += `var ${source.scopes.getDeclaredVariables(it).map(({ name }) => name)}; `;
    }
    return !isFunction(it);
  });
  return text;
}

/**
 * @param {RehearsalModule} module
 * @param {ES.Node} node
 * @param {Region} region
 */
function continuation(module, node, { then }) {
  const definition = /** @type {ES.Function | undefined} */ (ancestorOf(node, isFunction));
  if (then === "continue" || !definition) return "";
  if (then === "rethrow") return "$rehearsal.abandon(); ";
  const result = `$rehearsal.at(${module.placeOf(node)}, $rehearsal.unknown)`;
  const mayConstruct = hasOwnThis(definition) && usesThis(definition);
  return `return ${mayConstruct ? "new.target ? $rehearsal.built(() => this) : " : ""}${result}; `;
}
