// Writes a message on the host. protocol/wire.js defines the format.

import * as wire from "../protocol/wire.js";

const [UNSIGNED, NEGATIVE, BYTES, TEXT, ARRAY, MAP, TAG] = [0, 32, 64, 96, 128, 160, 192];
const [FALSE, TRUE, NULL, UNDEFINED, FLOAT] = [0xf4, 0xf5, 0xf6, 0xf7, 0xfb];
/** The longest token, apart from the bytes of a string. */
const TOKEN_SIZE = 9;
/** Shorter text is quicker to copy here than in Node's native code. */
const SHORT_TEXT = 24;
const LONE_SURROGATE = /\p{Surrogate}/u;

export class Encoder {
  size = 0;
  /** @type {import("../protocol/wire.js").Copies} */
  objects;
  /** The arguments of a call have the complement of their number. */
  #numbers = /** @type {Map<object, number> | undefined} */ (undefined);
  #describe;
  #known;

  /**
   * @param {Buffer} bytes replaced by a larger one if need be
   * @param {import("../protocol/wire.js").Describe} describe
   * @param {import("../protocol/wire.js").Copies} known
   */
  constructor(bytes, describe, known) {
    this.bytes = bytes;
    this.#describe = describe;
    this.#known = known;
  }

  /**
   * @param {unknown} value
   * @param {number} depth
   */
  put(value, depth) {
    if (typeof value === "number") this.#putNumber(value);
    else if (typeof value === "string") this.#putString(value);
    else if (typeof value === "boolean") this.#putByte(value ? TRUE : FALSE);
    else if (value === null) this.#putByte(NULL);
    else if (value === undefined) this.#putByte(UNDEFINED);
    else if (typeof value === "object") this.#putObject(value, depth + 1);
    else this.#putDescribed(value, depth + 1);
  }

  /** @param {number} more */
  #reserve(more) {
    const needed = this.size + more;
    if (needed <= this.bytes.length) return;
    if (needed > wire.LONGEST_MESSAGE) throw new RangeError("a message can have 1 GiB at most");
    const bytes = Buffer.allocUnsafeSlow(Math.min(2 * needed, wire.LONGEST_MESSAGE));
    this.bytes.copy(bytes, 0, 0, this.size);
    this.bytes = bytes;
  }

  /** @param {number} byte */
  #putByte(byte) {
    this.#reserve(1);
    this.bytes[this.size++] = byte;
  }

  /**
   * @param {number} major
   * @param {number} count below 2 ** 32
   */
  #putToken(major, count) {
    this.#reserve(TOKEN_SIZE);
    const { bytes } = this;
    const width = count < 24 ? 0 : count < 0x100 ? 1 : count < 0x10000 ? 2 : 4;
    bytes[this.size++] = major + (width ? 24 + (width >> 1) : count);
    for (let shift = 8 * width - 8; shift >= 0; shift -= 8) bytes[this.size++] = count >>> shift;
  }

  /** @param {number} number */
  #putNumber(number) {
    if (Object.is(number | 0, number)) {
      this.#putToken(number < 0 ? NEGATIVE : UNSIGNED, number < 0 ? ~number : number);
    } else {
      this.#reserve(TOKEN_SIZE);
      this.bytes[this.size] = FLOAT;
      this.size = this.bytes.writeDoubleBE(number, this.size + 1);
    }
  }

  /** @param {string} text */
  #putString(text) {
    if (text.length < SHORT_TEXT && this.#putAscii(text)) return;
    const isWellFormed = !LONE_SURROGATE.test(text);
    const encoding = isWellFormed ? "utf8" : "utf16le";
    const size = Buffer.byteLength(text, encoding);
    if (!isWellFormed) this.#putToken(TAG, wire.UTF16);
    this.#putToken(isWellFormed ? TEXT : BYTES, size);
    this.#reserve(size);
    this.size += this.bytes.write(text, this.size, encoding);
  }

  /** @param {string} text */
  #putAscii(text) {
    this.#reserve(SHORT_TEXT);
    const { bytes, size } = this;
    for (let index = 0; index < text.length; index++) {
      const code = text.charCodeAt(index);
      if (code > 0x7f) return false;
      bytes[size + 1 + index] = code;
    }
    bytes[size] = TEXT + text.length;
    this.size += 1 + text.length;
    return true;
  }

  #table() {
    return (this.#numbers ??= new Map(this.#known?.map((object, number) => [object, ~number])));
  }

  /** @param {any} object */
  #giveNumber(object) {
    this.#table().set(object, (this.objects ??= []).push(object) - 1);
  }

  /**
   * @param {object} object
   * @param {number} depth
   */
  #putObject(object, depth) {
    const number = this.#table().get(object);
    if (number !== undefined) {
      this.#putToken(TAG, number < 0 ? wire.ARGUMENT : wire.EARLIER);
      this.#putToken(UNSIGNED, number < 0 ? ~number : number);
      return;
    }
    if (depth > wire.DEEPEST_NESTING) {
      throw new RangeError(
        `data that crosses the boundary can be nested ${wire.DEEPEST_NESTING} deep at most`,
      );
    }
    const prototype = Object.getPrototypeOf(object);
    if (prototype === Array.prototype && Array.isArray(object)) {
      this.#giveNumber(object);
      this.#putElements(object, depth);
    } else if (prototype !== Object.prototype || !this.#putLiteral(object, depth)) {
      this.#putDescribed(object, depth);
    }
  }

  /**
   * @param {unknown[]} elements
   * @param {number} depth
   */
  #putElements(elements, depth) {
    const count = elements.length;
    this.#reserve(count);
    this.#putToken(ARRAY, count);
    for (let index = 0; index < count; index++) this.put(elements[index], depth);
  }

  /**
   * An object with a symbol, an accessor or a method is more than its data, and is not written.
   * @param {object} object
   * @param {number} depth
   */
  #putLiteral(object, depth) {
    const keys = Object.keys(object);
    const values = [];
    for (const key of keys) {
      const property = Object.getOwnPropertyDescriptor(object, key);
      if (!property || !("value" in property) || typeof property.value === "function") return false;
      values.push(property.value);
    }
    if (Object.getOwnPropertySymbols(object).length > 0) return false;
    this.#giveNumber(object);
    this.#putToken(MAP, keys.length);
    for (let index = 0; index < keys.length; index++) {
      this.#putString(keys[index]);
      this.put(values[index], depth);
    }
    return true;
  }

  /**
   * @param {unknown} value
   * @param {number} depth
   */
  #putDescribed(value, depth) {
    const [tag, head, body] = this.#describe(value);
    this.#putToken(TAG, tag);
    if (head instanceof Uint8Array) {
      this.#reserve(TOKEN_SIZE + head.length);
      this.#putToken(BYTES, head.length);
      this.bytes.set(head, this.size);
      this.size += head.length;
    } else {
      this.put(head, depth);
    }
    if (!body) return;
    this.#giveNumber(value);
    this.#putElements(body, depth);
  }
}
