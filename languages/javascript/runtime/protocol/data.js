// Plain data, beyond the scalars, arrays and object literals that the codecs know.

import { notData } from "../../package/checks.js";
import * as wire from "./wire.js";

/** @type {(new (buffer: ArrayBuffer) => ArrayBufferView)[]} */
const TYPED_ARRAYS = [
  Uint8Array,
  Uint8ClampedArray,
  Int8Array,
  Uint16Array,
  Int16Array,
  Uint32Array,
  Int32Array,
  BigUint64Array,
  BigInt64Array,
  Float32Array,
  Float64Array,
  Float16Array,
];

/** Where an error that only gathers others has them, unlisted. A `cause` does not cross. */
export const UNLISTED = ["errors", "error", "suppressed"];

/** @type {Map<object | null, number>} */
const tags = new Map();
tags.set(Map.prototype, wire.MAP).set(Set.prototype, wire.SET).set(null, wire.DICTIONARY);
tags.set(Date.prototype, wire.DATE).set(RegExp.prototype, wire.REGEXP);
tags.set(ArrayBuffer.prototype, wire.ARRAY_BUFFER).set(DataView.prototype, wire.DATA_VIEW);
TYPED_ARRAYS.forEach((type, index) => tags.set(type.prototype, wire.FIRST_TYPED_ARRAY + index));

/** @param {any} value */
const isBytes = (value) => ArrayBuffer.isView(value) || value instanceof ArrayBuffer;

/** @param {ArrayBuffer | ArrayBufferView} value */
export const bytesOf = (value) =>
  ArrayBuffer.isView(value)
    ? new Uint8Array(value.buffer, value.byteOffset, value.byteLength)
    : new Uint8Array(value);

/**
 * Own enumerable keys, each before its value.
 * @param {any} object
 */
export function fieldsOf(object) {
  const keys = Object.keys(object);
  /** @type {unknown[]} */
  const fields = [];
  for (let index = 0; index < keys.length; index++) fields.push(keys[index], object[keys[index]]);
  return fields;
}

/**
 * What a copied object holds, one level deep. It is a new list, or a view of the object's bytes.
 * @param {any} object
 * @returns {unknown[] | Uint8Array}
 */
export function contentsOf(object) {
  if (Array.isArray(object)) return object.slice();
  if (Object.getPrototypeOf(object) === Object.prototype) return fieldsOf(object);
  if (isBytes(object)) return bytesOf(object);
  if (object instanceof Set) return [...object];
  if (object instanceof Date) return [object.getTime()];
  if (!(object instanceof Map)) return fieldsOf(object);
  /** @type {unknown[]} */
  const entries = [];
  object.forEach((value, key) => entries.push(key, value));
  return entries;
}

/**
 * Its contents as they are now, whatever becomes of it.
 * @param {object} object
 */
export function snapshotOf(object) {
  const contents = contentsOf(object);
  return Array.isArray(contents) ? contents : contents.slice();
}

/**
 * The reverse of `contentsOf`. It never runs a setter, so "__proto__" is a key like any other.
 * @param {any} object
 * @param {any} contents
 */
export function fill(object, contents) {
  if (isBytes(object)) {
    bytesOf(object).set(contents);
  } else if (Array.isArray(object)) {
    object.length = contents.length;
    for (let index = 0; index < contents.length; index++) object[index] = contents[index];
  } else if (object instanceof Map) {
    object.clear();
    for (let index = 0; index < contents.length; index += 2) {
      object.set(contents[index], contents[index + 1]);
    }
  } else if (object instanceof Set) {
    object.clear();
    for (let index = 0; index < contents.length; index++) object.add(contents[index]);
  } else if (object instanceof Date) {
    object.setTime(contents[0]);
  } else {
    fillFields(object, contents);
  }
}

/**
 * @param {any} object
 * @param {any[]} fields
 */
function fillFields(object, fields) {
  const keys = Object.keys(object);
  let kept = 0;
  while (kept < keys.length && keys[kept] === fields[2 * kept]) kept++;
  for (let index = kept; index < keys.length; index++) Reflect.deleteProperty(object, keys[index]);
  for (let index = 0; index < fields.length; index += 2) {
    const value = fields[index + 1];
    const property =
      index < 2 * kept || isUnlisted(object, fields[index])
        ? { value }
        : { value, writable: true, enumerable: true, configurable: true };
    Reflect.defineProperty(object, `${fields[index]}`, property);
  }
}

/**
 * @param {object} object
 * @param {string} key
 */
const isUnlisted = (object, key) =>
  Error.isError(object) && UNLISTED.includes(key) && Object.hasOwn(object, key);

/**
 * @param {any} value
 * @returns {import("./wire.js").Form | undefined} undefined if it is not plain data
 */
export function describeData(value) {
  if (typeof value === "bigint") return [wire.BIG_INTEGER, value.toString(16)];
  if (typeof value !== "object") return undefined;
  const prototype = Object.getPrototypeOf(value);
  const tag = tags.get(prototype);
  if (tag === undefined) {
    const isBuffer = value instanceof Uint8Array && prototype === Buffer.prototype;
    return isBuffer ? [wire.BUFFER, bytesOf(value), []] : undefined;
  }
  if (tag >= wire.ARRAY_BUFFER) return [tag, bytesOf(value), []];
  if (tag === wire.REGEXP) return [tag, `${value.flags}/${value.source}`, []];
  const body = /** @type {unknown[]} */ (contentsOf(value));
  const isMoreThanData =
    tag === wire.DICTIONARY &&
    (Object.getOwnPropertySymbols(value).length > 0 || body.some(isFunction));
  return isMoreThanData ? undefined : [tag, undefined, body];
}

/**
 * @param {string} user the function that takes nothing else
 * @returns {import("./wire.js").Describe}
 */
export const describeOnlyData = (user) => (value) => {
  const form = describeData(value);
  if (form) return form;
  throw notData(user, value);
};

/** @param {unknown} value */
const isFunction = (value) => typeof value === "function";

/**
 * An empty copy, or a whole one if its head says all.
 * @param {number} tag
 * @param {any} head
 */
export function createData(tag, head) {
  if (head instanceof ArrayBuffer) {
    if (tag === wire.ARRAY_BUFFER) return head;
    if (tag === wire.BUFFER) return Buffer.from(head);
    const View = tag === wire.DATA_VIEW ? DataView : TYPED_ARRAYS[tag - wire.FIRST_TYPED_ARRAY];
    if (View) return new View(head);
  } else if (typeof head === "string") {
    if (tag === wire.BIG_INTEGER) {
      return head.startsWith("-") ? -BigInt(`0x${head.slice(1)}`) : BigInt(`0x${head}`);
    }
    const slash = head.indexOf("/");
    if (tag === wire.REGEXP) return new RegExp(head.slice(slash + 1), head.slice(0, slash));
  } else if (head === undefined) {
    if (tag === wire.MAP) return new Map();
    if (tag === wire.SET) return new Set();
    if (tag === wire.DATE) return new Date(NaN);
    if (tag === wire.DICTIONARY) return Object.create(null);
  }
  throw new TypeError("a message is malformed");
}
