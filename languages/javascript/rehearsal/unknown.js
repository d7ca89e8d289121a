// The unknown, the objects that it has spoiled, and the signal that gives a region up.

/** @import { Inside } from "../runtime/contract.js" */

export const runtime = /** @type {Inside} */ (Reflect.get(globalThis, "$cleave"));

/** Thrown by whatever cannot go on without knowing. */
export const SIGNAL = Object.freeze({ name: "Unknown" });

let unwinding = false;

/** @returns {never} */
export function abandon() {
  unwinding = true;
  throw SIGNAL;
}

export const isUnwinding = () => unwinding;

/**
 * Ends the signal's flight, and passes on anything else.
 * @param {unknown} thrown
 */
export function settle(thrown) {
  if (thrown !== SIGNAL) throw thrown;
  unwinding = false;
}

/** Code that was not rewritten gets the signal if it looks inside. Promises may pass it along. */
function placeholder() {
  const traps =
    "set has ownKeys deleteProperty defineProperty getOwnPropertyDescriptor getPrototypeOf";
  const handler = Object.fromEntries(traps.split(" ").map((trap) => [trap, abandon]));
  return new Proxy({}, { ...handler, get: (_, key) => (key === "then" ? undefined : abandon()) });
}

/** @type {any} */
export const UNKNOWN = placeholder();

/** @type {any} A secret as the API made it, which is known to be neither null nor undefined. */
export const FRESH = placeholder();

/** @param {unknown} value */
export const isPlaceholder = (value) => value === UNKNOWN || value === FRESH;

/**
 * @param {unknown} value
 * @returns {value is object}
 */
export const isObject = (value) => typeof value === "object" && value !== null;

const spoiled = new WeakSet();
let hasSpoiledAny = false;

/**
 * A spoiled object keeps its identity and its methods, but what it holds is unknown.
 * @param {any} value
 */
export const isSpoiled = (value) =>
  hasSpoiledAny && (spoiled.has(value) || (ArrayBuffer.isView(value) && spoiled.has(value.buffer)));

/** @param {unknown} value */
export const isUnknown = (value) =>
  typeof value === "object" && (value === UNKNOWN || value === FRESH || isSpoiled(value));

/**
 * Whether the rehearsal may look inside a value.
 * @param {unknown} value
 * @returns {value is object}
 */
export const isOpen = (value) =>
  isObject(value) && !isPlaceholder(value) && !runtime.isBoundary(value);

/** @param {unknown} value */
export function spoil(value) {
  if (!isOpen(value)) return;
  hasSpoiledAny = true;
  spoiled.add(ArrayBuffer.isView(value) ? value.buffer : value);
}

/**
 * What an object holds, as far as that shows without running any code.
 * @param {object} object
 * @returns {Iterable<unknown>}
 */
export function contentsOf(object) {
  if (Array.isArray(object) || object instanceof Set) return object;
  if (object instanceof Map) return [...object.keys(), ...object.values()];
  if (ArrayBuffer.isView(object)) return [];
  return Reflect.ownKeys(object).map((key) => Reflect.getOwnPropertyDescriptor(object, key)?.value);
}

/** @param {unknown} value */
export function spoilDeeply(value) {
  const reached = new Set([value]);
  for (const it of reached) {
    if (!isOpen(it)) continue;
    spoil(it);
    for (const inner of contentsOf(it)) if (isObject(inner)) reached.add(inner);
  }
}
