// Names functions, for reports and traces. A name survives edits elsewhere in its file.

/** @import * as ES from "estree" */
/** @import { Source } from "./source.js" */

import { childrenOf, idOf, isClass, isFunction, keyOf, memberNameOf } from "./syntax.js";

/**
 * @param {Source} source
 * @returns {Map<ES.Node, string>} for each function and class
 */
export function nameDefinitions(source) {
  const names = new Map();
  const uses = new Map();
  /**
   * @param {ES.Node} node
   * @param {string} prefix
   */
  function visit(node, prefix) {
    let inner = prefix;
    if (isFunction(node) || isClass(node)) {
      const plain = prefix + (idOf(node)?.name ?? nameFromContext(node) ?? "<anonymous>");
      uses.set(plain, (uses.get(plain) ?? 0) + 1);
      const name = uses.get(plain) === 1 ? plain : `${plain}#${uses.get(plain)}`;
      names.set(node, name);
      inner = `${name}.`;
    }
    for (const child of childrenOf(node)) visit(child, inner);
  }
  visit(source.tree, "");
  return names;
}

/**
 * @param {ES.Node} node
 * @returns {string | undefined}
 */
function nameFromContext({ parent }) {
  switch (parent.type) {
    case "VariableDeclarator":
      return nameOfTarget(parent.id);
    case "AssignmentExpression":
    case "AssignmentPattern":
      return nameOfTarget(parent.left);
    case "MethodDefinition":
    case "PropertyDefinition":
      return memberNameOf(parent);
    case "Property": {
      const owner = nameFromContext(parent.parent);
      const name = memberNameOf(parent);
      return owner && name && owner !== "exports" ? `${owner}.${name}` : name;
    }
    case "ExportDefaultDeclaration":
      return "default";
    default:
      return undefined;
  }
}

/**
 * @param {ES.Node} target
 * @returns {string | undefined}
 */
function nameOfTarget(target) {
  if (target.type === "MemberExpression") {
    const { object } = target;
    const isMethod = object.type === "MemberExpression" && keyOf(object) === "prototype";
    return isMethod ? `${nameOfTarget(object.object)}.${keyOf(target)}` : keyOf(target);
  }
  return target.type === "Identifier" ? target.name : undefined;
}
