// Reads a message on the host, from bytes that may be anything. protocol/wire.js defines the format.

import { fill } from "../protocol/data.js";
import * as wire from "../protocol/wire.js";

const [UNSIGNED, NEGATIVE, BYTES, TEXT, ARRAY, MAP, TAG] = [0, 1, 2, 3, 4, 5, 6];
const [FIRST_SIMPLE, FLOAT] = [0xf4, 0xfb];
const SIMPLE = [false, true, null, undefined];
/** The head of a value at the deepest level may be a list with a class in it. */
const DEEPEST_TOKEN = wire.DEEPEST_NESTING + 2;
/** Shorter text is quicker to copy here than in Node's native code. */
const SHORT_TEXT = 12;

const malformed = () => new TypeError("a message is malformed");

/** @typedef {(tag: number, head: unknown) => any} Create */

class Decoder {
  at = 0;
  /** @type {import("../protocol/wire.js").Copies} */
  objects;
  /** @type {import("../protocol/wire.js").Copies} */
  sent;

  /**
   * @param {Buffer} bytes
   * @param {number} size
   * @param {Create} create
   */
  constructor(bytes, size, create) {
    this.bytes = bytes;
    this.size = size;
    this.create = create;
  }

  /**
   * Returns where the bytes began.
   * @param {number} count
   */
  skip(count) {
    const { at } = this;
    if (count > this.size - at) throw malformed();
    this.at += count;
    return at;
  }

  /** @param {number} first a token's first byte */
  countAfter(first) {
    const code = first & 31;
    if (code < 24) return code;
    if (code > 27) throw malformed();
    let count = 0;
    for (let at = this.skip(1 << (code - 24)); at < this.at; at++)
      count = count * 256 + this.bytes[at];
    return count;
  }

  /** @param {number} major */
  takeCount(major) {
    const first = this.bytes[this.skip(1)];
    if (first >> 5 !== major) throw malformed();
    return this.countAfter(first);
  }

  /**
   * @param {number} depth
   * @returns {any}
   */
  take(depth) {
    if (depth > DEEPEST_TOKEN) throw malformed();
    const first = this.bytes[this.skip(1)];
    if (first === FLOAT) return this.bytes.readDoubleBE(this.skip(8));
    if (first >> 2 === FIRST_SIMPLE >> 2) return SIMPLE[first - FIRST_SIMPLE];
    const count = this.countAfter(first);
    switch (first >> 5) {
      case UNSIGNED:
        return count;
      case NEGATIVE:
        return -1 - count;
      case TEXT:
        return this.takeText(count);
      case ARRAY:
        return this.takeElements(this.numbered([]), count, depth + 1);
      case MAP:
        return this.takeFields(this.numbered({}), count, depth + 1);
      case TAG:
        return this.takeTagged(count, depth + 1);
      default:
        throw malformed();
    }
  }

  /** @param {any} object */
  numbered(object) {
    (this.objects ??= []).push(object);
    return object;
  }

  /** @param {number} size */
  takeText(size) {
    const start = this.skip(size);
    let text = "";
    for (let at = start; at < this.at; at++) {
      const code = this.bytes[at];
      if (size > SHORT_TEXT || code > 0x7f) return this.bytes.toString("utf8", start, this.at);
      text += String.fromCharCode(code);
    }
    return text;
  }

  /**
   * @param {unknown[]} array
   * @param {number} count
   * @param {number} depth
   */
  takeElements(array, count, depth) {
    for (let index = 0; index < count; index++) array.push(this.take(depth));
    return array;
  }

  /**
   * @param {Record<string, unknown>} object
   * @param {number} count
   * @param {number} depth
   */
  takeFields(object, count, depth) {
    for (let index = 0; index < count; index++) {
      const key = this.take(depth);
      if (typeof key !== "string") throw malformed();
      const value = this.take(depth);
      if (key in Object.prototype) {
        const property = { value, writable: true, enumerable: true, configurable: true };
        Object.defineProperty(object, key, property);
      } else {
        object[key] = value;
      }
    }
    return object;
  }

  /**
   * @param {number} tag
   * @param {number} depth
   */
  takeTagged(tag, depth) {
    if (tag === wire.EARLIER || tag === wire.ARGUMENT) {
      const known = (tag === wire.EARLIER ? this.objects : this.sent)?.[this.takeCount(UNSIGNED)];
      if (!known) throw malformed();
      return known;
    }
    if (tag === wire.UTF16) {
      return this.bytes.toString("utf16le", this.skip(this.takeCount(BYTES)), this.at);
    }
    const value = this.create(tag, this.takeHead(depth));
    if (tag >= wire.FIRST_REFERENCE) return value;
    this.numbered(value);
    const body = this.takeElements([], this.takeCount(ARRAY), depth);
    if (body.length > 0) fill(value, body);
    return value;
  }

  /** @param {number} depth */
  takeHead(depth) {
    if (this.bytes[this.at] >> 5 !== BYTES) return this.take(depth);
    const start = this.bytes.byteOffset + this.skip(this.takeCount(BYTES));
    return this.bytes.buffer.slice(start, this.bytes.byteOffset + this.at);
  }
}

/**
 * @param {Buffer} bytes
 * @param {number} size
 * @param {Create} create
 * @param {import("../protocol/wire.js").Copies} sent the objects of the latest open call
 * @returns {import("../protocol/wire.js").Message}
 */
export function decode(bytes, size, create, sent) {
  const decoder = new Decoder(bytes, size, create);
  const kind = decoder.take(0);
  const subject = decoder.take(0);
  if (typeof kind !== "number" || typeof subject !== "number") throw malformed();
  if (kind < 0) decoder.sent = sent;
  const items = [];
  while (decoder.at < size) items.push(decoder.take(0));
  return [kind, subject, items, decoder.objects];
}
