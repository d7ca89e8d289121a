// The web's `TextEncoder` and `TextDecoder`, for UTF-8.

import { bytesOf } from "../protocol/data.js";
import { native } from "./world.js";

/** @param {string} text */
export const toUtf8 = (text) => native.toUtf8(text.toWellFormed());

/** @param {number} byte */
const continues = (byte) => (byte & 0xc0) === 0x80;

export class TextEncoder {
  get encoding() {
    return "utf-8";
  }

  encode(text = "") {
    return toUtf8(`${text}`);
  }

  /**
   * @param {string} text
   * @param {Uint8Array} target
   */
  encodeInto(text, target) {
    const bytes = toUtf8(text);
    let written = Math.min(bytes.length, target.length);
    while (continues(bytes[written])) written--;
    const fitting = bytes.subarray(0, written);
    target.set(fitting);
    return { read: native.fromUtf8(fitting, false).length, written };
  }
}

/**
 * Where a last character begins that more bytes could complete.
 * @param {Uint8Array} bytes
 */
function endOfWholeCharacters(bytes) {
  let start = bytes.length - 1;
  while (start > bytes.length - 3 && continues(bytes[start])) start--;
  const length = Math.clz32(~bytes[start] << 24);
  return length > 1 && bytes.length - start < length ? start : bytes.length;
}

export class TextDecoder {
  #heldBack = new Uint8Array();
  #hasBegun = false;

  constructor(label = "utf-8", { fatal = false, ignoreBOM = false } = {}) {
    if (!/^\s*utf-?8\s*$/i.test(label)) {
      throw new RangeError("in the enclave, TextDecoder reads only UTF-8; Buffer reads more");
    }
    this.encoding = "utf-8";
    this.fatal = fatal;
    this.ignoreBOM = ignoreBOM;
  }

  /** @param {ArrayBuffer | ArrayBufferView} input */
  decode(input = new Uint8Array(), { stream = false } = {}) {
    if (!ArrayBuffer.isView(input) && !(input instanceof ArrayBuffer)) {
      throw new TypeError("TextDecoder takes an ArrayBuffer or a view of one");
    }
    let bytes = bytesOf(input);
    if (this.#heldBack.length > 0) bytes = Uint8Array.from([...this.#heldBack, ...bytes]);
    const end = stream ? endOfWholeCharacters(bytes) : bytes.length;
    const skipsMark = !this.ignoreBOM && !this.#hasBegun;
    this.#heldBack = bytes.slice(end);
    this.#hasBegun = stream && (this.#hasBegun || end > 0);
    const text = native.fromUtf8(bytes.subarray(0, end), this.fatal);
    return skipsMark && text.startsWith("\ufeff") ? text.slice(1) : text;
  }
}
