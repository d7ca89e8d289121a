// Stand-ins that Node's console prints as it would print the enclave's objects.

import { FUNCTION_LIKENESS } from "../protocol/wire.js";

/**
 * @template {Function} T
 * @param {T} definition
 * @param {unknown} name
 */
const named = (definition, name) => Object.defineProperty(definition, "name", { value: `${name}` });

/**
 * @param {number} tag
 * @param {any} head the name of an object's class, or a function's name and whether it is a class
 */
export function createLikeness(tag, head) {
  if (tag === FUNCTION_LIKENESS) return named(head[1] ? class {} : () => {}, head[0]);
  return head === "Object" ? {} : new (named(class {}, head))();
}
