// How every value crosses: plain data and errors as copies, shared definitions by number, and all
// else as handles.

import { createData, describeData, fieldsOf, UNLISTED } from "./data.js";
import * as wire from "./wire.js";

/** @typedef {import("./wire.js").Form} Form */

/** `Error` is the last, since the others inherit from it. */
const ERRORS = [
  AggregateError,
  EvalError,
  RangeError,
  ReferenceError,
  SuppressedError,
  SyntaxError,
  TypeError,
  URIError,
  Error,
];

/** Those that both engines have. */
const SYMBOLS = /** @type {const} */ ([
  "asyncDispose",
  "asyncIterator",
  "dispose",
  "hasInstance",
  "isConcatSpreadable",
  "iterator",
  "match",
  "matchAll",
  "replace",
  "search",
  "species",
  "split",
  "toPrimitive",
  "toStringTag",
  "unscopables",
]);

/**
 * @param {symbol} symbol
 * @returns {Form | undefined}
 */
function describeSymbol(symbol) {
  const key = Symbol.keyFor(symbol);
  if (key !== undefined) return [wire.REGISTERED_SYMBOL, key];
  const index = SYMBOLS.findIndex((name) => Symbol[name] === symbol);
  return index < 0 ? undefined : [wire.STANDARD_SYMBOL, index];
}

/**
 * Whether the other side could have a property with this key.
 * @param {string | symbol} key
 */
export const canCross = (key) => typeof key === "string" || describeSymbol(key) !== undefined;

/**
 * @param {object} object
 * @param {string} key
 * @param {unknown} value
 */
const defineHidden = (object, key, value) =>
  Reflect.defineProperty(object, key, { value, writable: true, configurable: true });

export class Values {
  #definitions = /** @type {Map<unknown, any>} */ (new Map());
  #sharedNumbers = /** @type {Map<unknown, number>} */ (new Map());
  #sharedClasses = /** @type {Map<unknown, Function>} */ (new Map());
  /** For the copy of an error, the proxy of its original. */
  #originals = /** @type {WeakMap<object, object>} */ (new WeakMap());
  #handles;

  /** @param {import("./handles.js").Handles<any>} handles */
  constructor(handles) {
    this.#handles = handles;
  }

  /**
   * @template T
   * @param {number} number
   * @param {T} definition
   */
  share(number, definition) {
    this.#definitions.set(number, definition);
    this.#sharedNumbers.set(definition, number);
    if (typeof definition === "function" && definition.prototype) {
      this.#sharedClasses.set(definition.prototype, definition);
    }
    return definition;
  }

  /**
   * Whether it crosses as something that the other side has already.
   * @param {unknown} value
   */
  isFamiliar(value) {
    return this.#sharedNumbers.has(value) || this.#handles.originOf(value) !== undefined;
  }

  /** @param {any} value */
  isCopiedError(value) {
    return this.#originals.has(value);
  }

  /**
   * @param {any} value
   * @returns {Form}
   */
  describe(value) {
    return this.describeUnlessLent(value) ?? this.#lend(value);
  }

  /**
   * @param {any} value
   * @returns {Form | undefined}
   */
  describeUnlessLent(value) {
    if (typeof value === "symbol") {
      const form = describeSymbol(value);
      if (form) return form;
      throw new TypeError("a symbol can cross the boundary only if it is from Symbol.for");
    }
    const origin = this.#handles.originOf(value);
    if (origin !== undefined) return [wire.YOURS, origin];
    if (typeof value === "function") {
      const number = this.#sharedNumbers.get(value);
      return number === undefined ? undefined : [wire.SHARED, number];
    }
    if (value instanceof Error) return this.#describeError(value);
    return describeData(value) ?? this.#describeInstance(value);
  }

  /**
   * @param {object} value
   * @returns {Form}
   */
  #lend(value) {
    const objectTag = value instanceof Promise ? wire.PROMISE : wire.OBJECT;
    return [typeof value === "function" ? wire.FUNCTION : objectTag, this.#handles.lend(value)];
  }

  /**
   * Fields are not all there is to an instance of a subclass of `Map`, say.
   * @param {object} value
   * @returns {Form | undefined}
   */
  #describeInstance(value) {
    const definition = this.#sharedClasses.get(Object.getPrototypeOf(value));
    const isBuiltIn = () =>
      ArrayBuffer.isView(value) ||
      [Array, Map, Set, WeakMap, WeakSet, Date, RegExp, Promise].some(
        (type) => value instanceof type,
      );
    return definition && !isBuiltIn() ? [wire.INSTANCE, definition, fieldsOf(value)] : undefined;
  }

  /**
   * @param {Error} error
   * @returns {Form}
   */
  #describeError(error) {
    const original = this.#originals.get(error);
    if (original) return [wire.YOUR_ERROR, [original, error.message]];
    let prototype = Object.getPrototypeOf(error);
    while (prototype && !this.#sharedClasses.has(prototype)) {
      prototype = Object.getPrototypeOf(prototype);
    }
    const type = this.#sharedClasses.get(prototype) ?? ERRORS.findIndex((t) => error instanceof t);
    const unlisted = UNLISTED.filter(
      (key) => Object.getOwnPropertyDescriptor(error, key)?.enumerable === false,
    );
    const head = [type, this.#handles.lend(error), error.name, error.message, ...unlisted];
    const hidden = unlisted.flatMap((key) => [key, Reflect.get(error, key)]);
    return [wire.ERROR, head, [...fieldsOf(error), ...hidden]];
  }

  /**
   * @param {number} tag
   * @param {any} head
   * @returns {unknown}
   */
  create(tag, head) {
    switch (tag) {
      case wire.YOURS:
        return this.#handles.lent(head);
      case wire.OBJECT:
      case wire.PROMISE:
      case wire.FUNCTION:
        return this.#handles.borrow(head, tag === wire.FUNCTION);
      case wire.SHARED:
        if (this.#definitions.has(head)) return this.#definitions.get(head);
        throw new ReferenceError("a function or class has crossed before it was defined");
      case wire.INSTANCE:
        return Object.create(this.#sharedPrototype(head));
      case wire.ERROR:
        return this.#createError(head);
      case wire.YOUR_ERROR:
        return head[0];
      case wire.REGISTERED_SYMBOL:
        return Symbol.for(head);
      case wire.STANDARD_SYMBOL:
        return Symbol[SYMBOLS[Number(head)]];
      default:
        return createData(tag, head);
    }
  }

  /** @param {any} definition */
  #sharedPrototype(definition) {
    if (!this.#sharedNumbers.has(definition)) throw new TypeError("a class is not shared");
    return definition.prototype;
  }

  /** @param {unknown[]} head */
  #createError([type, handle, name, message, ...unlisted]) {
    const error = new Error();
    const prototype =
      typeof type === "number" ? ERRORS[type].prototype : this.#sharedPrototype(type);
    Object.setPrototypeOf(error, prototype);
    defineHidden(error, "message", message);
    if (error.name !== name) defineHidden(error, "name", name);
    defineHidden(error, "stack", typeof message === "string" ? `${name}: ${message}` : name);
    for (const key of UNLISTED) if (unlisted.includes(key)) defineHidden(error, key, undefined);
    this.#originals.set(error, this.#handles.borrow(handle, false));
    return error;
  }
}
