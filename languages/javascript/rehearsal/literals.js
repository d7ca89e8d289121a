// Spreads, computed keys and patterns that allow for the unknown.

import { get } from "./members.js";
import { isUnknown, settle, UNKNOWN } from "./unknown.js";

/** Stands for elements or fields of which even the number is unknown. */
export const MANY = Symbol("many");

/**
 * @param {any} iterable
 * @param {number} [most] for a pattern, and not a spread
 * @returns {unknown[] | undefined} nothing, if they are unknown
 */
function take(iterable, most) {
  if (isUnknown(iterable)) return undefined;
  if (Array.isArray(iterable)) return iterable;
  const items = [];
  try {
    // A spread asks the host for more than a loop does, and both worlds must ask alike.
    if (most === undefined) return [...iterable];
    for (const item of iterable) if (items.push(item) >= most) break;
  } catch (thrown) {
    settle(thrown);
    return undefined;
  }
  return items;
}

/** @param {unknown} iterable */
export const spread = (iterable) => take(iterable) ?? [MANY];

/** @param {unknown[]} values */
export const list = (...values) => values;

/** @param {unknown[]} items */
export const array = (items) => (items.includes(MANY) ? UNKNOWN : items);

/** @param {unknown} value */
export const fields = (value) => (isUnknown(value) ? { [MANY]: true } : value);

/** @param {unknown} value */
export const key = (value) => (isUnknown(value) ? MANY : value);

/** @param {object} value */
export const object = (value) => (MANY in value ? UNKNOWN : value);

/**
 * @typedef {{ isArray: boolean, parts: Part[] }} Shape
 * @typedef {object} Part
 * @property {string} [key]
 * @property {() => unknown} [compute] gives the key
 * @property {boolean} [isHole]
 * @property {boolean} [isRest]
 * @property {Shape} [shape]
 * @property {() => unknown} [fallback] the default of a part that has a shape
 */

/**
 * The values of a pattern's targets, each when it is asked for, since a default may use an earlier one.
 * @param {Shape} shape
 * @param {unknown} whole
 */
export const unpack = (shape, whole) => ({ whole, [Symbol.iterator]: () => leaves(shape, whole) });

/**
 * The value of an assignment to a pattern.
 * @param {{ whole: unknown }} unpacked
 */
export const packed = (unpacked) => unpacked.whole;

/**
 * @param {Shape} shape
 * @param {any} whole
 * @returns {Generator<unknown>}
 */
function* leaves({ isArray, parts }, whole) {
  const items = isArray ? take(whole, parts.at(-1)?.isRest ? Infinity : parts.length) : undefined;
  // The same error as a pattern's.
  if (!isArray && (whole === null || whole === undefined)) Object.keys(whole);
  /** @type {any[]} */
  const keys = [];
  for (const [position, part] of parts.entries()) {
    let value = UNKNOWN;
    if (items) {
      value = part.isRest ? items.slice(position) : items[position];
    } else if (!isArray && !part.isRest) {
      keys.push(part.compute ? part.compute() : part.key);
      value = get(whole, keys.at(-1));
    } else if (!isArray && !isUnknown(whole) && !keys.some(isUnknown)) {
      value = restOf(Object(whole), keys);
    }
    if (part.shape) yield* leaves(part.shape, value === undefined ? part.fallback?.() : value);
    else if (!part.isHole) yield value;
  }
}

/**
 * As a pattern does, it leaves the taken keys unread.
 * @param {any} whole
 * @param {unknown[]} taken
 */
function restOf(whole, taken) {
  const names = taken.map((key) => (typeof key === "symbol" ? key : `${key}`));
  const entries = Reflect.ownKeys(whole).flatMap((key) =>
    !names.includes(key) && {}.propertyIsEnumerable.call(whole, key) ? [[key, whole[key]]] : [],
  );
  return Object.fromEntries(entries);
}
