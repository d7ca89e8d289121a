// What trusted code holds in place of the host's things. Whatever is done to one is a message.

import { canCross } from "../protocol/values.js";
import * as wire from "../protocol/wire.js";
import { call, handles } from "./line.js";

class HostObject {}

/** Once it is bound it can be constructed, and has no property that a proxy would have to report. */
function hostFunction() {}

/** @implements {ProxyHandler<any>} */
class Traps {
  #handle;

  /** @param {number} handle */
  constructor(handle) {
    this.#handle = handle;
  }

  /**
   * A function that is merely kept in an object of the enclave's does not get that object.
   * @param {unknown} _target
   * @param {unknown} receiver
   * @param {unknown[]} items
   */
  apply(_target, receiver, items) {
    const hostReceiver = handles.originOf(receiver) === undefined ? undefined : receiver;
    return call(wire.CALL, this.#handle, [hostReceiver, ...items]);
  }

  /**
   * @param {unknown} _target
   * @param {unknown[]} items
   * @param {unknown} type
   */
  construct(_target, items, type) {
    if (handles.originOf(type) !== this.#handle) {
      throw new TypeError("a trusted class cannot extend a class of the host's");
    }
    return call(wire.CONSTRUCT, this.#handle, items);
  }

  /**
   * @param {unknown} target
   * @param {string | symbol} key
   */
  get(target, key) {
    if (key === Symbol.hasInstance && typeof target === "function") {
      return (/** @type {unknown} */ value) => call(wire.HAS_INSTANCE, this.#handle, [value]);
    }
    return canCross(key) ? call(wire.GET, this.#handle, [key]) : undefined;
  }

  /**
   * @param {unknown} _target
   * @param {string | symbol} key
   * @param {unknown} value
   */
  set(_target, key, value) {
    return call(wire.PUT, this.#handle, [key, value]);
  }

  /**
   * @param {unknown} _target
   * @param {string | symbol} key
   */
  deleteProperty(_target, key) {
    return call(wire.DELETE, this.#handle, [key]);
  }

  /**
   * @param {unknown} _target
   * @param {string | symbol} key
   */
  has(_target, key) {
    return canCross(key) && call(wire.HAS, this.#handle, [key]);
  }

  ownKeys() {
    return call(wire.KEYS, this.#handle, []);
  }

  /**
   * @param {unknown} target
   * @param {string | symbol} key
   */
  getOwnPropertyDescriptor(target, key) {
    if (typeof key !== "string" || !call(wire.HAS, this.#handle, [key, true])) return undefined;
    return { get: () => this.get(target, key), enumerable: true, configurable: true };
  }

  defineProperty() {
    return false;
  }

  setPrototypeOf() {
    return false;
  }

  preventExtensions() {
    return false;
  }
}

/**
 * @param {number} handle
 * @param {boolean} isFunction
 * @returns {object}
 */
export const makeProxy = (handle, isFunction) =>
  new Proxy(isFunction ? hostFunction.bind(null) : new HostObject(), new Traps(handle));
