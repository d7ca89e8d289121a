// What the host may do with the handles that it has been given.

import * as wire from "../protocol/wire.js";
import { handles, services, values } from "./line.js";
import { LEAK_IN_RESULT, native, rehearsal, stop } from "./world.js";

/** @typedef {string | symbol} Key */

/** With these, one handle would lead to all the rest of a world. */
const NEVER = ["constructor", "prototype", "__proto__", "caller", "callee", "arguments"];
/** @type {Set<Key>} */
const members = new Set(native.facts.members.filter((name) => !NEVER.includes(name)));

/**
 * The members that need no search, since no object has them merely by being one.
 * @type {Set<unknown>}
 */
const distinctive = new Set([...members].filter((name) => !(name in Function.prototype)));

/**
 * Methods that the language calls with no mention of their names.
 * @type {Key[]}
 */
const IMPLICIT = [
  "toJSON",
  "toString",
  "valueOf",
  "then",
  Symbol.toPrimitive,
  Symbol.iterator,
  Symbol.asyncIterator,
  Symbol.dispose,
  Symbol.asyncDispose,
];
/** @type {Key[]} */
const ITERATION = ["next", "return", "throw"];
const iterators = new WeakSet();

/** @param {any} object */
const isIterator = (object) =>
  iterators.has(object) || Symbol.iterator in object || Symbol.asyncIterator in object;

/**
 * Returns undefined if it has no such property, or only the one that every object or function has.
 * @param {any} object
 * @param {unknown} key
 */
function findProperty(object, key) {
  if (typeof key !== "string" && typeof key !== "symbol") throw new TypeError("a key is malformed");
  for (let owner = object; owner; owner = Object.getPrototypeOf(owner)) {
    if (owner === Object.prototype || owner === Function.prototype) break;
    const property = Object.getOwnPropertyDescriptor(owner, key);
    if (property) return { value: property.value, isOwn: owner === object };
  }
  return undefined;
}

/**
 * @param {any} object
 * @param {Key} key
 * @param {unknown} value what the property holds, unless it is an accessor
 */
function isAllowed(object, key, value) {
  if (members.has(key) || key === Symbol.toStringTag) return true;
  if (typeof object === "function" && (key === "name" || key === "length")) return true;
  if (typeof value !== "function") return false;
  return IMPLICIT.includes(key) || (ITERATION.includes(key) && isIterator(object));
}

/** @param {Key} key */
const refusal = (key) =>
  new TypeError(
    `the host cannot use "${String(key)}" of an object of the enclave's, ` +
      "since the script's host code never names it",
  );

/**
 * @param {any} object
 * @param {Key} key
 */
function findAllowed(object, key) {
  const found = findProperty(object, key);
  if (found && !isAllowed(object, key, found.value)) throw refusal(key);
  return found;
}

/** @param {any} value */
const isMethod = (value) =>
  typeof value === "function" &&
  !rehearsal.isUnknown(value) &&
  !values.isFamiliar(value) &&
  Object.getOwnPropertyDescriptor(value, "prototype")?.writable !== false;

/**
 * The public world no longer knows the fields of a spoiled object.
 * @param {unknown} object
 */
function stopIfSpoiled(object) {
  if (rehearsal.isUnknown(object)) stop(LEAK_IN_RESULT, undefined);
}

services[wire.CALL] = (handle, items) => Reflect.apply(handles.lent(handle), undefined, items);
services[wire.CONSTRUCT] = (handle, items) => Reflect.construct(handles.lent(handle), items);
services[wire.HAS_INSTANCE] = (handle, items) => items[0] instanceof handles.lent(handle);

services[wire.INVOKE] = (handle, items) => {
  const object = handles.lent(handle);
  const key = items.shift();
  const method = distinctive.has(key) ? object[key] : findAllowed(object, key)?.value;
  if (typeof method !== "function") throw new TypeError(`${String(key)} is not a function`);
  const result = Reflect.apply(method, object, items);
  // The host follows each promise that it gets, so giving it this one would never end.
  if (method === Promise.prototype.then) return undefined;
  const isIteration = key === Symbol.iterator || key === Symbol.asyncIterator;
  if (isIteration && typeof result === "object" && result) iterators.add(result);
  return result;
};

services[wire.GET] = (handle, items) => {
  const object = handles.lent(handle);
  const key = items[0];
  const found = findAllowed(object, key);
  if (!found) return [wire.ABSENT];
  if (isMethod(found.value)) return [found.isOwn ? wire.OWN_METHOD : wire.CLASS_METHOD];
  if (found.isOwn) stopIfSpoiled(object);
  return [wire.FIELD, object[key]];
};

services[wire.HAS] = (handle, [key, mustBeOwn]) => {
  const object = handles.lent(handle);
  return !!findProperty(object, key) && (!mustBeOwn || {}.propertyIsEnumerable.call(object, key));
};

// All or none, so that a copy on the host never lacks a field unnoticed.
services[wire.KEYS] = (handle) => {
  const object = handles.lent(handle);
  stopIfSpoiled(object);
  const keys = Object.keys(object);
  for (const key of keys) findAllowed(object, key);
  return keys;
};

services[wire.TAKE_BACK] = (_, items) => {
  for (let index = 0; index < items.length; index += 2) {
    handles.takeBack(items[index], items[index + 1]);
  }
};
