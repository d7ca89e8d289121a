// The part of `node:crypto` that the enclave has.

import { hmac } from "@noble/hashes/hmac.js";
import { md5, ripemd160, sha1 } from "@noble/hashes/legacy.js";
import { pbkdf2 } from "@noble/hashes/pbkdf2.js";
import { sha224, sha256, sha384, sha512, sha512_256 } from "@noble/hashes/sha2.js";
import { sha3_256, sha3_512 } from "@noble/hashes/sha3.js";

/** @typedef {string | ArrayBuffer | ArrayBufferView} Data */
/** @typedef {BufferEncoding | "buffer"} Encoding */

/** @type {import("../contract.js").Inside} */
const { api, draw } = Reflect.get(globalThis, "$cleave");
const { crypto } = globalThis;

const HASHES = new Map(
  Object.entries({ md5, ripemd160, sha1, sha224, sha256, sha384, sha512 })
    .concat([["sha512-256", sha512_256]])
    .concat([["sha3-256", sha3_256]])
    .concat([["sha3-512", sha3_512]]),
);

/** @param {string} algorithm */
function hashNamed(algorithm) {
  const found = HASHES.get(`${algorithm}`.toLowerCase().replace(/^sha-/, "sha"));
  if (found) return found;
  throw new Error(`Digest method not supported; the enclave has ${[...HASHES.keys()].join(", ")}`);
}

/**
 * @param {Data} data
 * @param {BufferEncoding} [encoding]
 */
function bytesOf(data, encoding) {
  if (typeof data === "string") return Buffer.from(data, encoding);
  if (ArrayBuffer.isView(data))
    return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  if (data instanceof ArrayBuffer) return new Uint8Array(data);
  throw new TypeError("the data must be a string, a Buffer, a typed array or a DataView");
}

class Hash {
  #state;

  /** @param {import("@noble/hashes/utils.js").Hash<any>} state */
  constructor(state) {
    this.#state = state;
  }

  /**
   * @param {Data} data
   * @param {BufferEncoding} [encoding]
   */
  update(data, encoding) {
    this.#state.update(bytesOf(data, encoding));
    return this;
  }

  /** @param {Encoding} [encoding] */
  digest(encoding) {
    const bytes = Buffer.from(this.#state.digest().buffer);
    return encoding && encoding !== "buffer" ? bytes.toString(encoding) : bytes;
  }

  copy() {
    return new Hash(this.#state.clone());
  }
}

/** @param {string} algorithm */
export const createHash = (algorithm) => new Hash(hashNamed(algorithm).create());

/**
 * @param {string} algorithm
 * @param {Data} key
 */
export const createHmac = (algorithm, key) =>
  new Hash(hmac.create(hashNamed(algorithm), bytesOf(key)));

/**
 * @param {string} algorithm
 * @param {Data} data
 * @param {Encoding | { outputEncoding?: Encoding }} [options]
 */
export function hash(algorithm, data, options) {
  const encoding = typeof options === "object" ? options.outputEncoding : options;
  return createHash(algorithm)
    .update(data)
    .digest(encoding ?? "hex");
}

/**
 * @param {Data} password
 * @param {Data} salt
 * @param {number} c how many rounds
 * @param {number} dkLen how many bytes
 * @param {string} algorithm
 */
export const pbkdf2Sync = (password, salt, c, dkLen, algorithm) =>
  Buffer.from(pbkdf2(hashNamed(algorithm), bytesOf(password), bytesOf(salt), { c, dkLen }));

/**
 * @param {ArrayBufferView} one
 * @param {ArrayBufferView} other
 */
export function timingSafeEqual(one, other) {
  if (typeof one === "string" || typeof other === "string") {
    throw new TypeError("timingSafeEqual takes Buffers, typed arrays or DataViews");
  }
  const [left, right] = [bytesOf(one), bytesOf(other)];
  if (left.length !== right.length) {
    throw new RangeError("Input buffers must have the same byte length");
  }
  return left.reduce((difference, byte, index) => difference | (byte ^ right[index]), 0) === 0;
}

export const { getRandomValues, randomUUID } = crypto;

/**
 * @param {number} size
 * @param {unknown} [callback]
 */
export function randomBytes(size, callback) {
  if (callback) throw new TypeError("in the enclave, randomBytes takes no callback");
  return api.random(size);
}

/**
 * @param {Uint8Array<ArrayBuffer>} view
 * @param {unknown[]} range
 */
export function randomFillSync(view, ...range) {
  if (range.length > 0) throw new TypeError("in the enclave, randomFillSync fills a whole array");
  return getRandomValues(view);
}

/**
 * The remainder of 128 bits has a bias of 2 ** -75 at most.
 * @param {number} first
 * @param {number} [second]
 */
export const randomInt = (first, second) =>
  draw(16, (bytes) => {
    const [low, high] = second === undefined ? [0, first] : [first, second];
    if (!Number.isSafeInteger(low) || !Number.isSafeInteger(high) || high <= low) {
      throw new RangeError("randomInt takes whole numbers, of which the second is the greater");
    }
    const bits = bytes.reduce((sum, byte) => (sum << 8n) | BigInt(byte), 0n);
    return Number(BigInt(low) + (bits % (BigInt(high) - BigInt(low))));
  });

export default {
  createHash,
  createHmac,
  getRandomValues,
  hash,
  pbkdf2Sync,
  randomBytes,
  randomFillSync,
  randomInt,
  randomUUID,
  timingSafeEqual,
};
