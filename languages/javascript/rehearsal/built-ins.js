// How far each built-in function looks into its receiver and its arguments.

/**
 * @typedef {object} Manner
 * @property {number} inspected how many of the first arguments must themselves be known
 * @property {boolean} usesCallbacks whether it acts on what its callbacks return, or only keeps it
 */

/** @type {Map<unknown, Manner>} One that is not here may look at anything that it can reach. */
export const MANNERS = new Map();

/**
 * @param {Manner} manner
 * @param {[object, string][]} owners
 */
function describe(manner, owners) {
  for (const [owner, names] of owners) {
    for (const name of names.split(" ")) MANNERS.set(Reflect.get(owner, name), manner);
  }
}

const generator = Object.getPrototypeOf(function* () {}).prototype;
const iterators = [[], new Map(), new Set()].map((it) => Object.getPrototypeOf(it.values()));

describe({ inspected: 0, usesCallbacks: false }, [
  [Array, "of"],
  [Array.prototype, "fill push reduce reduceRight splice toSpliced unshift with"],
  [Promise, "reject resolve try"],
  [Promise.prototype, "catch finally then"],
  [Iterator.prototype, "reduce"],
  [DisposableStack.prototype, "adopt"],
  [AsyncDisposableStack.prototype, "adopt"],
  [generator, "next return throw"],
]);

describe({ inspected: 1, usesCallbacks: false }, [
  [Map.prototype, "getOrInsert getOrInsertComputed set"],
  [WeakMap.prototype, "getOrInsert getOrInsertComputed set"],
]);

describe({ inspected: Infinity, usesCallbacks: false }, [
  [globalThis, "Array Boolean Promise Proxy"],
  [Array, "from fromAsync isArray"],
  [Iterator, "concat from"],
  [Iterator.prototype, "drop flatMap forEach map take toArray"],
  [DisposableStack.prototype, "defer dispose move use"],
  [AsyncDisposableStack.prototype, "defer disposeAsync move use"],
  [Array.prototype, "at concat copyWithin entries forEach keys map pop reverse shift slice"],
  [Array.prototype, "toReversed values"],
  [Map.prototype, "clear delete entries forEach get has keys values"],
  [Set.prototype, "add clear delete entries forEach has keys values"],
  [WeakMap.prototype, "delete get has"],
  [WeakSet.prototype, "add delete has"],
  [Object, "assign create defineProperty entries freeze fromEntries getPrototypeOf hasOwn keys"],
  [Object, "getOwnPropertyNames isFrozen seal values"],
  [Object.prototype, "hasOwnProperty"],
  [Promise, "all allSettled any race"],
  [Reflect, "get has ownKeys"],
  ...iterators.map((it) => /** @type {[object, string]} */ ([it, "next"])),
]);

describe({ inspected: Infinity, usesCallbacks: true }, [
  [Array.prototype, "every filter find findIndex findLast findLastIndex some sort toSorted"],
  [Map, "groupBy"],
  [Object, "groupBy"],
]);

/** They only hold functions, so a call does not change them. */
export const NAMESPACES = new Set([globalThis, JSON, Math, Reflect]);
