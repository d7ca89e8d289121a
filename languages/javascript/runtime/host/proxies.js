// What the host holds in place of the enclave's things.

import { LeakError } from "../../package/checks.js";
import { canCross } from "../protocol/values.js";
import * as wire from "../protocol/wire.js";
import { call } from "./line.js";

const INSPECT = Symbol.for("nodejs.util.inspect.custom");

class EnclaveObject {}

/** @returns {never} */
function refuseChange() {
  throw new TypeError(
    "the host cannot change an object of the enclave's; give it a method that does",
  );
}

/** @implements {ProxyHandler<any>} */
class Traps {
  /** What cannot change: its class's methods, and a function's name and length. */
  #settled = /** @type {Map<string | symbol, unknown> | undefined} */ (undefined);
  #handle;

  /** @param {number} handle */
  constructor(handle) {
    this.#handle = handle;
  }

  /**
   * @param {unknown} _target
   * @param {unknown} _receiver
   * @param {unknown[]} items
   */
  apply(_target, _receiver, items) {
    return call(wire.CALL, this.#handle, items);
  }

  /**
   * @param {unknown} _target
   * @param {unknown[]} items
   * @param {unknown} type
   */
  construct(_target, items, type) {
    if (type !== this.proxy) throw new TypeError("the host cannot extend a class of the enclave's");
    return call(wire.CONSTRUCT, this.#handle, items);
  }

  /**
   * @param {any} target
   * @param {string | symbol} key
   */
  get(target, key) {
    const settled = this.#settled?.get(key);
    if (settled !== undefined) return settled;
    const isFunction = typeof target === "function";
    if (isFunction && key === Symbol.hasInstance) {
      return (/** @type {unknown} */ value) => call(wire.HAS_INSTANCE, this.#handle, [value]);
    }
    // Node's own code asks for these, and the enclave would refuse.
    if (key === "constructor" || key === "prototype" || !canCross(key)) return target[key];
    const [finding, field] = call(wire.GET, this.#handle, [key]);
    if (finding === wire.ABSENT) return target[key];
    const value = finding === wire.FIELD ? field : this.#method(key);
    if (finding === wire.CLASS_METHOD || (isFunction && (key === "name" || key === "length"))) {
      (this.#settled ??= new Map()).set(key, value);
    }
    return value;
  }

  /**
   * It is bound, so that the host cannot choose its `this`.
   * @param {string | symbol} key
   */
  #method(key) {
    return (/** @type {unknown[]} */ ...items) => call(wire.INVOKE, this.#handle, [key, ...items]);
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
    return { value: this.get(target, key), enumerable: true, configurable: true };
  }

  set = refuseChange;
  defineProperty = refuseChange;
  deleteProperty = refuseChange;
  setPrototypeOf = refuseChange;
  preventExtensions = refuseChange;

  /**
   * Through this, a bound method keeps the handle from being given back.
   * @type {object | undefined}
   */
  proxy;
}

/** Once it is bound it can be constructed, and has no property that a proxy would have to report. */
function enclaveFunction() {}

/**
 * @param {number} handle
 * @param {boolean} isFunction
 */
export function makeProxy(handle, isFunction) {
  const traps = new Traps(handle);
  const target = isFunction ? enclaveFunction.bind(null) : new EnclaveObject();
  return (traps.proxy = new Proxy(target, traps));
}

/** @type {WeakMap<object, () => never>} */
const refusals = new WeakMap();

/**
 * What a global that only the enclave has is bound to on the host.
 * @param {string} name
 */
export function makePlaceholder(name) {
  const refuse = () => {
    throw new LeakError(`\`${name}\` is kept in the enclave, so the host cannot use it`);
  };
  const target = Object.assign(enclaveFunction.bind(null), { [INSPECT]: refuse });
  const traps = new Proxy({}, { get: () => refuse });
  const placeholder = new Proxy(target, traps);
  refusals.set(placeholder, refuse);
  return placeholder;
}

/** @param {any} value */
export function refusePlaceholder(value) {
  refusals.get(value)?.();
}
