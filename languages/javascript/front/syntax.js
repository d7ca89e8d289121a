// Questions about syntax trees that several passes ask.

/** @import * as ES from "estree" */

/**
 * In the order of the source.
 * @param {ES.Node} node
 * @returns {ES.Node[]}
 */
export function childrenOf(node) {
  const children = [];
  for (const [key, value] of Object.entries(node)) {
    if (key === "parent" || typeof value !== "object") continue;
    if (typeof value?.type === "string") children.push(value);
    else if (Array.isArray(value)) for (const item of value) if (item?.type) children.push(item);
  }
  return children.sort((a, b) => a.start - b.start);
}

/**
 * Visits a node and what is below it, unless `visit` returns false.
 * @param {ES.Node} node
 * @param {(node: ES.Node) => boolean | void} visit
 */
export function walk(node, visit) {
  if (visit(node) !== false) for (const child of childrenOf(node)) walk(child, visit);
}

/**
 * @param {ES.Node} node
 * @param {(node: ES.Node) => boolean} matches
 * @param {(node: ES.Node) => boolean} [isOpaque] what not to look into
 */
export function find(node, matches, isOpaque = () => false) {
  /** @type {ES.Node | undefined} */
  let found;
  walk(node, (it) => {
    if (!found && matches(it)) found = it;
    return !found && !isOpaque(it);
  });
  return found;
}

/**
 * @param {ES.Node} node
 * @returns {node is ES.Function}
 */
export const isFunction = (node) =>
  node.type === "FunctionDeclaration" ||
  node.type === "FunctionExpression" ||
  node.type === "ArrowFunctionExpression";

/**
 * @param {ES.Node} node
 * @returns {node is ES.ClassDeclaration | ES.ClassExpression}
 */
export const isClass = (node) =>
  node.type === "ClassDeclaration" || node.type === "ClassExpression";

/**
 * The name that a function or a class gives itself.
 * @param {ES.Node} node
 */
export const idOf = (node) =>
  "id" in node && node.id?.type === "Identifier" ? node.id : undefined;

/** @param {ES.Node} node */
export const isLoop = (node) => /^(For|ForIn|ForOf|While|DoWhile)Statement$/.test(node.type);

/**
 * @param {ES.Node} node
 * @returns {node is ES.ObjectPattern | ES.ArrayPattern}
 */
export const isPattern = (node) => node.type === "ObjectPattern" || node.type === "ArrayPattern";

/** @param {ES.Node} node */
export const isImportMeta = (node) => node.type === "MetaProperty" && node.meta.name === "import";

/**
 * Whether it is a declaration with `using` or `await using`.
 * @param {ES.Node | null | undefined} node
 * @returns {node is ES.VariableDeclaration & { kind: "using" | "await using" }}
 */
export const isUsing = (node) =>
  node?.type === "VariableDeclaration" && node.kind.endsWith("using");

/**
 * The first `await` or `yield` that would suspend the function around a node.
 * @param {ES.Node} node
 */
export const suspensionIn = (node) =>
  find(
    node,
    (it) =>
      it.type === "AwaitExpression" ||
      it.type === "YieldExpression" ||
      (isUsing(it) && it.kind === "await using") ||
      (it.type === "ForOfStatement" && it.await),
    isFunction,
  );

/** @param {ES.Function} definition */
export const usesThis = (definition) =>
  find(
    definition,
    (it) => it.type === "ThisExpression" || it.type === "Super",
    (it) => it !== definition && isFunction(it) && it.type !== "ArrowFunctionExpression",
  ) !== undefined;

/**
 * @param {ES.Node} outer
 * @param {ES.Node} inner
 */
export const contains = (outer, inner) => outer.start <= inner.start && inner.end <= outer.end;

/**
 * @param {ES.Node} node
 * @param {(node: ES.Node) => boolean} matches
 */
export function ancestorOf(node, matches) {
  let above = node.parent;
  while (above && !matches(above)) above = above.parent;
  return /** @type {ES.Node | undefined} */ (above);
}

/**
 * The text of a string that is known without running anything.
 * @param {ES.Node | undefined} node
 */
export function stringOf(node) {
  if (node?.type === "Literal" && typeof node.value === "string") return node.value;
  if (node?.type !== "TemplateLiteral" || node.expressions.length > 0) return undefined;
  return node.quasis[0].value.cooked ?? undefined;
}

/**
 * The key that a member or a property names, unless it has to be computed.
 * @param {ES.MemberExpression | ES.Property | ES.MethodDefinition | ES.PropertyDefinition} node
 * @returns {string | undefined}
 */
export function keyOf(node) {
  const key = node.type === "MemberExpression" ? node.property : node.key;
  if (key.type === "PrivateIdentifier") return `#${key.name}`;
  if (key.type === "Identifier" && !node.computed) return key.name;
  if (key.type === "Literal" && typeof key.value === "number") return String(key.value);
  return stringOf(key);
}

/**
 * A member's name, with "Symbol.iterator" and the like for the well-known symbols.
 * @param {ES.Property | ES.MethodDefinition | ES.PropertyDefinition} node
 */
export function memberNameOf(node) {
  const { key } = node;
  const isSymbol =
    key.type === "MemberExpression" &&
    key.object.type === "Identifier" &&
    key.object.name === "Symbol";
  return isSymbol ? `Symbol.${keyOf(key)}` : keyOf(node);
}

/**
 * The name in an import or export list.
 * @param {ES.Identifier | ES.Literal} node
 */
export const listedName = (node) => (node.type === "Identifier" ? node.name : String(node.value));

/**
 * Whether nothing uses an expression's value.
 * @param {ES.Node} node
 * @returns {boolean}
 */
export function isDropped(node) {
  const { parent } = node;
  switch (parent.type) {
    case "ExpressionStatement":
      return true;
    case "ForStatement":
      return node !== parent.test;
    case "SequenceExpression":
      return node !== parent.expressions.at(-1) || isDropped(parent);
    case "ChainExpression":
    case "AwaitExpression":
      return isDropped(parent);
    default:
      return false;
  }
}
