// Plain data that trusted code has read from an object of the host's, or stored in one, is a loan:
// the enclave works on a copy, and sends its changes back. inside/loans.js is the other end.

import { fill, snapshotOf } from "../protocol/data.js";
import * as wire from "../protocol/wire.js";
import { changed, snapshot } from "./snapshots.js";

/**
 * @typedef {import("../protocol/conversation.js").Contents} Contents
 * @typedef {{ objects: object[], agreed: Contents[] }} Loan With what the enclave takes each to hold.
 */

/** @param {string} reason */
const refusal = (reason) =>
  new TypeError(`trusted code has changed its copy of the host's data, ${reason}`);

export class Loans {
  #handles;

  /** @param {import("../protocol/handles.js").Handles<any>} handles */
  constructor(handles) {
    this.#handles = handles;
  }

  /** @type {NonNullable<import("../protocol/conversation.js").Line["lend"]>} */
  lend = (kind, result, received, answer) => {
    const isRead = (kind === wire.GET || kind === wire.LOOK_UP) && typeof result === "object";
    const isStored = (kind === wire.PUT || kind === wire.CHANGE) && received;
    if (!isRead && !isStored) return void answer(0);
    /** @type {Loan} */
    const loan = { objects: [], agreed: [] };
    const handle = this.#handles.lend(loan);
    try {
      const sent = answer(handle);
      loan.objects = (isRead ? sent : received) ?? [];
      loan.agreed = snapshot(loan.objects);
    } finally {
      if (loan.objects.length === 0) this.#handles.takeBack(handle, 1);
    }
  };

  /**
   * @param {number} handle
   * @param {number} number
   * @param {any} contents
   * @param {number[]} links
   */
  change(handle, number, contents, links) {
    for (let index = 0; index < links.length; index += 3) {
      contents[links[index]] = this.#handles.lent(links[index + 1]).objects[links[index + 2]];
    }
    const { objects, agreed } = /** @type {Loan} */ (this.#handles.lent(handle));
    const [object, before] = [objects[number], agreed[number]];
    if (Object.isFrozen(object) && Array.isArray(object)) throw refusal("which is frozen");
    if (hasFields(object)) {
      mergeFields(object, /** @type {any[]} */ (before), contents);
      agreed[number] = contents;
    } else if (changed([object], [before]).length > 0) {
      throw refusal("which has changed since it was read; read it again first");
    } else {
      fill(object, contents);
      agreed[number] = snapshotOf(object);
    }
  }
}

/** @param {object} object */
const hasFields = (object) =>
  !ArrayBuffer.isView(object) &&
  ![Array, ArrayBuffer, Date, Map, Set].some((type) => object instanceof type);

/**
 * Leaves alone the fields that the enclave has not changed, since the host may have.
 * @param {object} object
 * @param {any[]} before
 * @param {any[]} after
 */
function mergeFields(object, before, after) {
  const old = new Map();
  fill(old, before);
  /** @type {(key: string, isDone: boolean) => void} */
  const check = (key, isDone) => {
    if (!isDone) throw refusal(`whose "${key}" is read-only`);
  };
  for (let index = 0; index < after.length; index += 2) {
    const [key, value] = [after[index], after[index + 1]];
    const isSame = old.has(key) && Object.is(old.get(key), value);
    old.delete(key);
    if (isSame) continue;
    const field = { value, writable: true, enumerable: true, configurable: true };
    const isOwn = Object.hasOwn(object, key);
    check(
      key,
      isOwn ? Reflect.set(object, key, value) : Reflect.defineProperty(object, key, field),
    );
  }
  for (const key of old.keys()) check(key, Reflect.deleteProperty(object, key));
}
