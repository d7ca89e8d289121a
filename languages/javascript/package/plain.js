"use strict";
// The API for a script that has not been partitioned. It protects nothing.

const path = require("node:path");
const { LeakError, notData, checkSize, checkSealing, checkProvisioning } = require("./checks.js");
const { readIfPresent, createWhole } = require("./files.js");

const CLONED = [Date, RegExp, ArrayBuffer, DataView].map((type) => type.prototype);
const TYPED_ARRAY = Object.getPrototypeOf(Uint8Array.prototype);

/**
 * Copies plain data, with its sharing and its cycles.
 * @param {string} user
 * @param {any} value
 * @param {Map<object, any>} [copies]
 * @returns {any}
 */
function copy(user, value, copies) {
  if (typeof value === "function" || typeof value === "symbol") throw notData(user, value);
  if (typeof value !== "object" || value === null) return value;
  const seen = copies ?? new Map();
  if (seen.has(value)) return seen.get(value);
  const result = blankOf(user, value);
  seen.set(value, result);
  const part = (/** @type {unknown} */ item) => copy(user, item, seen);
  if (Array.isArray(value)) {
    for (const item of value) result.push(part(item));
  } else if (value instanceof Map) {
    for (const [key, item] of value) result.set(part(key), part(item));
  } else if (value instanceof Set) {
    for (const item of value) result.add(part(item));
  } else if (isLiteral(value)) {
    for (const [key, field] of Object.entries(Object.getOwnPropertyDescriptors(value))) {
      if (!field.enumerable) continue;
      if (!("value" in field) || typeof field.value === "function") throw notData(user, value);
      const property = { value: part(field.value), writable: true, configurable: true };
      Object.defineProperty(result, key, { ...property, enumerable: true });
    }
  }
  return result;
}

/** @param {object} value */
const isLiteral = (value) =>
  [Object.prototype, null].includes(Object.getPrototypeOf(value)) &&
  Object.getOwnPropertySymbols(value).length === 0;

/**
 * An empty container, or a whole copy of what holds no other value.
 * @param {string} user
 * @param {any} value
 */
function blankOf(user, value) {
  const prototype = Object.getPrototypeOf(value);
  if (prototype === Array.prototype) return [];
  if (isLiteral(value)) return Object.create(prototype);
  if (prototype === Map.prototype) return new Map();
  if (prototype === Set.prototype) return new Set();
  if (prototype === Buffer.prototype) return Buffer.from(value);
  if (prototype && Object.getPrototypeOf(prototype) === TYPED_ARRAY) return value.slice();
  if (CLONED.includes(prototype)) return structuredClone(value);
  throw notData(user, value);
}

/**
 * @param {string} user
 * @param {unknown} value
 */
function conceal(user, value) {
  if (value === null || value === undefined) throw notData(user, value);
  return copy(user, value);
}

/** @param {unknown} value */
const secret = (value) => conceal("cleave.secret", value);

/** @param {unknown} value */
function declassify(value) {
  copy("cleave.declassify", value);
  return value;
}

function random(size = 32) {
  checkSize(size);
  return require("node:crypto").randomBytes(size);
}

/**
 * @param {string} file
 * @param {() => unknown} make
 */
function sealed(file, make = random) {
  checkSealing(file, make);
  const v8 = require("node:v8");
  const plain = `${file}.plain`;
  let bytes = readIfPresent(plain);
  if (!bytes) {
    const value = conceal("cleave.sealed", make());
    if (createWhole(plain, v8.serialize(value))) return value;
    bytes = require("node:fs").readFileSync(plain);
  }
  try {
    return conceal("cleave.sealed", v8.deserialize(bytes));
  } catch {
    throw new Error(`cannot open the secret in ${plain}: it is damaged`);
  }
}

/**
 * @param {string} name
 * @param {import("./index.js").Provisioning} options
 */
function provisioned(name, options) {
  checkProvisioning(name, options);
  const file = path.join(process.env.CLEAVE_SECRETS || "secrets", name);
  const bytes = readIfPresent(file);
  if (bytes) return bytes;
  throw new Error(
    `without an enclave, the secret "${name}" is read from ${file}, which does not exist; ` +
      "create it, or set CLEAVE_SECRETS to the folder that has it",
  );
}

module.exports = { secret, declassify, random, sealed, provisioned, LeakError };
