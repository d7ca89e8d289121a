// Reads and writes of members that allow for the unknown.

import { before, binary, present, test, unary } from "./operators.js";
import { stopHere } from "./places.js";
import {
  FRESH,
  isOpen,
  isPlaceholder,
  isSpoiled,
  isUnknown,
  runtime,
  settle,
  spoil,
  spoilDeeply,
  UNKNOWN,
} from "./unknown.js";

/** A key that only the user's own code can spell: a private name, or a member of `super`. */
class Accessor {
  /**
   * @param {(object: any) => unknown} read
   * @param {(object: any, value: unknown) => void} write
   */
  constructor(read, write) {
    this.read = read;
    this.write = write;
  }
}

/** @type {(read: Accessor["read"], write: Accessor["write"]) => Accessor} */
export const accessor = (read, write) => new Accessor(read, write);

/** In a path, each element. */
const EVERY = "*";

/**
 * @param {any} object
 * @param {any} key
 */
export function get(object, key) {
  if (object === UNKNOWN || object === FRESH) return UNKNOWN;
  if (typeof key === "object" && isUnknown(key))
    return runtime.isBoundary(object) ? stopHere() : UNKNOWN;
  const value = typeof key === "object" && key instanceof Accessor ? key.read(object) : object[key];
  if (typeof value === "function" || !isSpoiled(object)) return value;
  return ArrayBuffer.isView(object) && (key === "length" || key === "byteLength") ? value : UNKNOWN;
}

/**
 * @param {any} object
 * @param {any} key
 * @param {unknown} value
 * @param {boolean} isStrict whether a write that is refused is an error
 */
export function set(object, key, value, isStrict) {
  if (isPlaceholder(object)) return value;
  if (isUnknown(key) || (isUnknown(value) && ArrayBuffer.isView(object))) {
    loseTrackOf(object);
    return value;
  }
  try {
    if (key instanceof Accessor) key.write(object, value);
    else if (isStrict) object[key] = value;
    else Reflect.set(object === null || object === undefined ? object : Object(object), key, value);
  } catch (thrown) {
    settle(thrown);
    spoil(object);
  }
  return value;
}

/** @param {unknown} object one that is written at an unknown key */
function loseTrackOf(object) {
  if (runtime.isBoundary(object)) stopHere();
  spoil(object);
}

/**
 * @param {any} object
 * @param {any} key
 * @param {boolean} isOptional
 */
export function remove(object, key, isOptional) {
  if (isPlaceholder(object)) return UNKNOWN;
  if (!isUnknown(key)) return isOptional ? delete object?.[key] : delete object[key];
  loseTrackOf(object);
  return true;
}

/** A member that is read and then written, or that a pattern writes. */
class Reference {
  /** @type {unknown} */
  #old;

  /**
   * @param {unknown} object
   * @param {unknown} key
   * @param {boolean} isStrict
   */
  constructor(object, key, isStrict) {
    this.object = object;
    this.key = key;
    this.isStrict = isStrict;
  }

  get value() {
    return get(this.object, this.key);
  }

  set value(value) {
    set(this.object, this.key, value, this.isStrict);
  }

  /** For `||=` and `&&=`. */
  get test() {
    return test(this.value);
  }

  set test(value) {
    this.value = value;
  }

  /** For `??=`. */
  get present() {
    return present(this.value);
  }

  set present(value) {
    this.value = value;
  }

  /** A compound assignment reads its left side before it evaluates its right. */
  load() {
    this.#old = this.value;
    return this;
  }

  /**
   * @param {string} operator
   * @param {unknown} operand
   */
  update(operator, operand) {
    return (this.value = binary[operator](this.#old, operand));
  }

  /**
   * @param {string} operator
   * @param {boolean} isPrefix
   */
  step(operator, isPrefix) {
    const old = this.value;
    const value = (this.value = unary[operator](old));
    return isPrefix ? value : before(old);
  }
}

/** @type {(object: unknown, key: unknown, isStrict: boolean) => Reference} */
export const reference = (object, key, isStrict) => new Reference(object, key, isStrict);

/**
 * The objects at the end of a path. No getter runs, since the secret world runs none here.
 * @param {unknown} start
 * @param {(string | Accessor)[]} keys
 * @returns {any[]}
 */
function follow(start, keys) {
  let reached = [start];
  for (const key of keys) {
    reached = reached.filter(isHolder).flatMap((object) => {
      if (key instanceof Accessor) return [key.read(object)];
      if (key !== EVERY) return [ownValue(object, key)];
      if (Array.isArray(object)) return object;
      if (object instanceof Map || object instanceof Set) return [...object.values()];
      return ArrayBuffer.isView(object)
        ? []
        : Object.keys(object).map((it) => ownValue(object, it));
    });
  }
  return reached.filter(isHolder);
}

/**
 * @param {unknown} value
 * @returns {value is object}
 */
const isHolder = (value) =>
  isOpen(value) || (typeof value === "function" && !runtime.isBoundary(value));

/**
 * @param {object} object
 * @param {string} key
 */
const ownValue = (object, key) => Reflect.getOwnPropertyDescriptor(object, key)?.value;

/**
 * @param {unknown} start
 * @param {(string | Accessor)[]} keys
 */
export const spoilAll = (start, keys) => follow(start, keys).forEach(spoilDeeply);

/**
 * Makes one member unknown, in each object at the end of a path.
 * @param {unknown} start
 * @param {(string | Accessor)[]} keys
 * @param {string | Accessor} last
 * @param {() => any} [narrow] gives the one element that is meant
 */
export function forget(start, keys, last, narrow) {
  const element = narrow?.();
  const isKey = typeof element === "string" || typeof element === "number";
  for (const object of follow(start, keys)) {
    if (last !== EVERY) set(object, last, UNKNOWN, false);
    else if (isKey && Object.hasOwn(object, element)) set(object, element, UNKNOWN, false);
    else if (Array.isArray(object)) object.fill(UNKNOWN);
    else spoil(object);
  }
}
