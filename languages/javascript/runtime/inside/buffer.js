// Node's `Buffer`: the npm package of that name, with base64url and QuickJS's native conversions.

import { toUtf8 } from "./text.js";
import { native } from "./world.js";

const { toHex, toBase64 } = Uint8Array.prototype;

/** @type {Map<string, (bytes: Uint8Array) => string>} */
const PRINTERS = new Map([
  ["utf8", (/** @type {Uint8Array} */ bytes) => native.fromUtf8(bytes, false)],
  ["hex", (bytes) => toHex.call(bytes)],
  ["base64", (bytes) => toBase64.call(bytes)],
  ["base64url", (bytes) => toBase64.call(bytes, { alphabet: "base64url", omitPadding: true })],
]);

/**
 * As in Node, either alphabet will do, and other characters are passed over.
 * @param {string} text
 */
function parseBase64(text) {
  const digits = text.split("=")[0].replaceAll("-", "+").replaceAll("_", "/");
  const clean = digits.replace(/[^A-Za-z0-9+/]+/g, "");
  return Uint8Array.fromBase64(clean.length % 4 === 1 ? clean.slice(0, -1) : clean);
}

/** @type {Map<string, (text: string) => Uint8Array<ArrayBuffer>>} */
const PARSERS = new Map([
  ["utf8", toUtf8],
  ["hex", (text) => Uint8Array.fromHex(/^(?:[0-9a-f]{2})*/i.exec(text)?.[0] ?? "")],
  ["base64", parseBase64],
  ["base64url", parseBase64],
]);

/** @param {unknown} encoding */
const nameOf = (encoding) => `${encoding || "utf8"}`.toLowerCase().replace("utf-8", "utf8");

/**
 * The package reads both alphabets as base64.
 * @param {unknown} argument
 */
const forPackage = (argument) => (argument === "base64url" ? "base64" : argument);

/** It takes a moment, so it is done only for a script that comes to need it. */
export function loadBuffer() {
  const { Buffer } = /** @type {any} */ (require("buffer/"));
  const { from, byteLength, isEncoding } = Buffer;
  const { toString, write } = Buffer.prototype;

  Buffer.from = (/** @type {unknown} */ value, /** @type {unknown[]} */ ...rest) => {
    const bytes = typeof value === "string" && PARSERS.get(nameOf(rest[0]))?.(value);
    return bytes ? Object.setPrototypeOf(bytes, Buffer.prototype) : from(value, ...rest);
  };
  Buffer.byteLength = (/** @type {unknown} */ value, /** @type {unknown} */ encoding) =>
    byteLength(value, forPackage(encoding));
  Buffer.isEncoding = (/** @type {unknown} */ encoding) => isEncoding(forPackage(encoding));
  Buffer.prototype.write = function (/** @type {string} */ text, /** @type {unknown[]} */ ...rest) {
    return write.call(this, text, ...rest.map(forPackage));
  };
  Buffer.prototype.toString = function (
    /** @type {unknown} */ encoding,
    start = 0,
    end = Infinity,
  ) {
    const print = PRINTERS.get(nameOf(encoding));
    if (!print) return toString.call(this, encoding, start, end);
    const isWhole = start <= 0 && end >= this.length;
    return print(isWhole ? this : this.subarray(Math.max(start, 0), Math.max(end, 0)));
  };
  return Buffer;
}
