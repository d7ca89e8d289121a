"use strict";
// What the API accepts and throws, with or without an enclave.

const LARGEST_RANDOM = 2 ** 30;

class LeakError extends Error {
  // A bundler may rename the class.
  static name = "LeakError";
}
LeakError.prototype.name = "LeakError";

/**
 * @param {string} user the function that was given it
 * @param {unknown} value
 */
function notData(user, value) {
  const kind = value === null || value === undefined ? `${value}` : `a ${typeof value}`;
  const what = typeof value === "object" && value ? "an instance or an object with methods" : kind;
  return new TypeError(`${user} takes plain data, not ${what}`);
}

/** @param {unknown} size */
function checkSize(size) {
  if (typeof size !== "number") throw new TypeError("cleave.random takes a number of bytes");
  if (!Number.isInteger(size) || size < 0 || size > LARGEST_RANDOM) {
    throw new RangeError(`cleave.random takes a whole number of bytes, up to ${LARGEST_RANDOM}`);
  }
}

/** @param {unknown} name */
const isName = (name) => typeof name === "string" && /^[^\0]+$/.test(name);

/**
 * @param {unknown} file
 * @param {unknown} make
 */
function checkSealing(file, make) {
  if (!isName(file)) throw new TypeError("cleave.sealed takes the path of a file");
  if (typeof make !== "function") {
    throw new TypeError("cleave.sealed takes a function that makes the secret");
  }
}

/**
 * @param {unknown} name
 * @param {Partial<import("./index.js").Provisioning>} [options]
 */
function checkProvisioning(name, { owner = "", listen = "127.0.0.1:7000" } = {}) {
  if (!isName(name)) throw new TypeError("cleave.provisioned takes the name of a secret");
  if (typeof owner !== "string" || !/^[0-9a-f]{64}$/i.test(owner)) {
    throw new TypeError("cleave.provisioned needs an owner: the 64 hex digits of a key's hash");
  }
  const address = typeof listen === "string" && /^\[?(.+?)\]?:(\d{1,5})$/.exec(listen);
  if (!address || Number(address[2]) > 0xffff) {
    throw new TypeError('cleave.provisioned listens on HOST:PORT, such as "127.0.0.1:7000"');
  }
  return { owner, host: address[1], port: Number(address[2]) };
}

module.exports = { LeakError, notData, checkSize, checkSealing, checkProvisioning };
