// What Node's modules and globals are to an enclave.

import crypto from "node:crypto";
import path from "node:path";

/** @param {string} name */
const shim = (name) => path.join(import.meta.dirname, `shims/${name}.js`);

/** @param {string} because */
const missing = (because) => ({ missing: { because } });

/**
 * @template const T
 * @param {string} names
 * @param {T} value
 */
const each = (names, value) => Object.fromEntries(names.split(/\s+/).map((name) => [name, value]));

const NATIVE = missing("it is native code of Node's");

const OTHER_CRYPTO = missing(
  "the enclave's crypto has only hashes, HMAC, PBKDF2 and random numbers; " +
    "a package in plain JavaScript, such as @noble/ciphers, can do the rest",
);

/** @type {import("./contract.js").Libraries["modules"]} */
export const modules = {
  cleave: {
    role: "pure",
    parts: { ...each("secret random sealed provisioned", "source"), declassify: "release" },
    shim: shim("cleave"),
  },
  buffer: { role: "pure", shim: shim("buffer") },
  crypto: {
    role: "pure",
    parts: {
      ...each(Object.keys(crypto).join(" "), OTHER_CRYPTO),
      ...each("createHash createHmac hash pbkdf2Sync", "pure"),
      timingSafeEqual: "scalar",
      ...each("getRandomValues randomBytes randomFillSync randomInt randomUUID", "random"),
    },
    shim: shim("crypto"),
  },
  ...each("vm v8 wasi worker_threads zlib", { role: NATIVE }),
};

/** @type {import("./contract.js").Libraries["globals"]} */
export const globals = {
  ...each(
    `AggregateError ArrayBuffer AsyncDisposableStack BigInt64Array BigUint64Array DataView Date
    DisposableStack Error EvalError Float16Array Float32Array Float64Array Function Infinity
    Int16Array Int32Array Int8Array Iterator JSON Map NaN Promise Proxy RangeError ReferenceError
    Reflect RegExp Set SuppressedError Symbol SyntaxError TextDecoder TextEncoder TypeError URIError
    Uint16Array Uint32Array Uint8Array Uint8ClampedArray WeakMap WeakSet eval global globalThis
    queueMicrotask structuredClone undefined`,
    { role: "pure" },
  ),
  ...each(
    `atob btoa decodeURI decodeURIComponent encodeURI encodeURIComponent escape isFinite isNaN
    parseFloat parseInt unescape`,
    { role: "scalar" },
  ),
  ...each("BigInt Boolean Number String", { role: "scalar", parts: { prototype: "pure" } }),
  Math: {
    role: "pure",
    parts: { ...each(Object.getOwnPropertyNames(Math).join(" "), "scalar"), random: "random" },
  },
  Array: { role: "pure", parts: { isArray: "scalar" } },
  Buffer: { role: "pure", parts: each("byteLength compare isBuffer", "scalar") },
  Object: { role: "pure", parts: each("hasOwn is", "scalar") },
  crypto: {
    role: "pure",
    parts: { getRandomValues: "random", randomUUID: "random", subtle: OTHER_CRYPTO },
  },
  ...each("Intl Temporal WebAssembly", { role: NATIVE }),
  ...each("Atomics SharedArrayBuffer", { role: missing("trusted code has one thread") }),
  ...each("FinalizationRegistry WeakRef", {
    role: missing("the time of a collection depends on secrets"),
  }),
};
