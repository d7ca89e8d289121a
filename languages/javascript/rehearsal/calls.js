// Calls that allow for the unknown. A library is called only if it would not look at it.

import { MANNERS, NAMESPACES } from "./built-ins.js";
import { HAS_SPREAD, IS_DROPPED, IS_REGION } from "./flags.js";
import { list, MANY } from "./literals.js";
import { get } from "./members.js";
import { ARGUMENT_MUTATORS, MUTATORS } from "./mutators.js";
import { countNotes, excuse, isPrepared, markPrepared } from "./places.js";
import {
  abandon,
  contentsOf,
  isObject,
  isOpen,
  isPlaceholder,
  isUnknown,
  settle,
  spoil,
  UNKNOWN,
} from "./unknown.js";

/** How many parameters an unknown spread fills. */
const SPARE_ARGUMENTS = 8;

const { apply: applyDirectly } = Reflect;
const { filter: LAZY_FILTER } = Iterator.prototype;
const { apply: APPLY, bind: BIND, call: CALL } = Function.prototype;

/**
 * @param {unknown} callee
 * @param {unknown[]} values
 * @param {number} flags
 */
export const call = (callee, values, flags) => apply(callee, undefined, undefined, values, flags);

/**
 * @param {unknown} object
 * @param {unknown} key
 * @param {unknown[]} values
 * @param {number} flags
 */
export const invoke = (object, key, values, flags) =>
  apply(get(object, key), object, key, values, flags);

/**
 * @param {any} callee
 * @param {any} receiver
 * @param {unknown} key
 * @param {any[]} values
 * @param {number} flags
 * @returns {unknown}
 */
function apply(callee, receiver, key, values, flags) {
  if (typeof callee !== "function") {
    return isPlaceholder(callee) ? forgo(receiver, key, values, flags) : callee();
  }
  if (isPrepared(callee))
    return applyDirectly(callee, receiver, flags & HAS_SPREAD ? padded(values) : values);
  if (callee === CALL) return apply(receiver, values[0], receiver.name, values.slice(1), flags);
  if (callee === APPLY) {
    const spread = isUnknown(values[1]) ? [MANY] : list.apply(undefined, values[1]);
    return apply(receiver, values[0], undefined, spread, flags | HAS_SPREAD);
  }
  if (callee === BIND && isPrepared(receiver)) {
    const bound = applyDirectly(BIND, receiver, padded(values));
    markPrepared(bound);
    return bound;
  }
  if (isResolver(callee)) return callee(padded(values)[0]);
  const result = attempt(callee, receiver, values, (operands) =>
    applyDirectly(callee, receiver, operands),
  );
  return result === FORGONE ? forgo(receiver, key, values, flags) : result;
}

/**
 * Whether it is one of the two functions that a new promise hands out, which have no names.
 * @param {Function} callee
 */
const isResolver = (callee) => callee.name === "" && Reflect.get(callee, "fileName") === undefined;

/**
 * @param {any} callee
 * @param {any[]} values
 * @param {number} flags
 */
export function construct(callee, values, flags) {
  if (isPlaceholder(callee)) return UNKNOWN;
  if (typeof callee !== "function" || isPrepared(callee)) {
    try {
      return new callee(...padded(values));
    } catch (thrown) {
      // Its base is a library's.
      settle(thrown);
      return UNKNOWN;
    }
  }
  const [first] = values;
  if ((callee === Error || callee.prototype instanceof Error) && isUnknown(first)) {
    return Object.defineProperty(new callee(""), "message", { value: UNKNOWN });
  }
  if (callee === Map && Array.isArray(first) && !isUnknown(first)) {
    return first.some((pair) => isUnknown(get(pair, 0))) ? UNKNOWN : new Map(first);
  }
  const result = attempt(callee, undefined, values, (operands) => new callee(...operands));
  return result === FORGONE ? forgo(undefined, undefined, values, flags) : result;
}

/** @param {unknown[]} values */
function padded(values) {
  const count = values.indexOf(MANY);
  return count < 0 ? values : [...values.slice(0, count), ...Array(SPARE_ARGUMENTS).fill(UNKNOWN)];
}

const FORGONE = Symbol("forgone");

/** How often a callback has returned the unknown to a library. */
let unknownAnswers = 0;

/** @type {WeakMap<Function, Function>} A library may know a callback by its identity. */
const watchers = new WeakMap();

/** @param {unknown} value */
function watched(value) {
  if (typeof value !== "function") return value;
  let watcher = watchers.get(value);
  if (!watcher) {
    watcher = new Proxy(value, {
      apply(callback, receiver, values) {
        const answer = apply(callback, receiver, undefined, values, 0);
        if (isPlaceholder(answer)) unknownAnswers += 1;
        return answer;
      },
    });
    markPrepared(watcher);
    watchers.set(value, watcher);
  }
  return watcher;
}

/**
 * A library's own function, such as `Number`, needs the rehearsal's care as a callback too.
 * @param {unknown} value
 */
const guarded = (value) =>
  typeof value === "function" && !isPrepared(value) ? watched(value) : value;

/**
 * A lazy filter asks after its own call has ended, so it is whatever reads from it that must give up.
 * @param {unknown} value
 */
function decisive(value) {
  if (typeof value !== "function") return value;
  return (/** @type {unknown[]} */ ...values) => {
    const answer = call(value, values, 0);
    return isPlaceholder(answer) ? abandon() : answer;
  };
}

/** The built-ins that call a function and keep its answers, where others keep the function. */
const CALLERS = /^(flatMap|forEach|from(Async)?|getOrInsertComputed|map|reduce(Right)?|then|try)$/;

/**
 * Runs a library's function, unless its result would depend on the unknown.
 * @param {Function} callee
 * @param {unknown} receiver
 * @param {unknown[]} values
 * @param {(values: unknown[]) => unknown} run
 */
function attempt(callee, receiver, values, run) {
  const manner = MANNERS.get(callee);
  if (isUnknown(receiver) || values.includes(MANY)) return FORGONE;
  const looksAtUnknown = manner
    ? values.some((value, position) => position < manner.inspected && isUnknown(value))
    : values.some(holdsUnknown) ||
      (!NAMESPACES.has(/** @type {any} */ (receiver)) && holdsUnknown(receiver));
  if (looksAtUnknown) return FORGONE;
  const usesCallbacks = manner?.usesCallbacks ?? true;
  const [notes, answers] = [countNotes(), unknownAnswers];
  try {
    let operands = values;
    if (callee === LAZY_FILTER) operands = values.map(decisive);
    else if (usesCallbacks) operands = values.map(watched);
    else if (CALLERS.test(callee.name)) operands = values.map(guarded);
    const result = run(operands);
    return usesCallbacks && unknownAnswers !== answers ? FORGONE : result;
  } catch (thrown) {
    excuse(thrown, notes);
    return FORGONE;
  } finally {
    // What callbacks gave this library does not concern one that called it.
    unknownAnswers = answers;
  }
}

/** @param {unknown} value */
function holdsUnknown(value) {
  if (!isObject(value)) return false;
  if (isUnknown(value)) return true;
  const reached = new Set([value]);
  for (const object of reached) {
    if (isUnknown(object)) return true;
    if (!isOpen(object) || presentsItself(object)) continue;
    for (const inner of contentsOf(object)) if (isObject(inner)) reached.add(inner);
  }
  return false;
}

/**
 * Whether the user's code decides what a library sees of an object.
 * @param {any} object
 */
const presentsItself = (object) =>
  [object.toJSON, object.toString, object[Symbol.toPrimitive]].some(
    (method) => typeof method === "function" && isPrepared(method),
  );

/**
 * Stands in for a call that was not made, or not to its end.
 * @param {any} receiver
 * @param {any} key
 * @param {unknown[]} values
 * @param {number} flags
 */
function forgo(receiver, key, values, flags) {
  const hasReceiver = isObject(receiver) && !NAMESPACES.has(/** @type {any} */ (receiver));
  const position = ARGUMENT_MUTATORS.get(key);
  if (position !== undefined) spoil(values[position]);
  else if (!hasReceiver) spoil(flags & IS_DROPPED ? values[0] : undefined);
  else if (flags & IS_DROPPED ? key !== "forEach" : MUTATORS.has(key)) spoil(receiver);
  if ((key === "exec" || key === "test") && isStatefulSearch(receiver)) spoil(receiver);
  // There is no telling how far it would have been read.
  if (isOpen(receiver) && receiver instanceof Iterator) spoil(receiver);
  const hasLostCalls = flags & IS_REGION && values.some((value) => typeof value === "function");
  return hasLostCalls ? abandon() : UNKNOWN;
}

/** @param {unknown} value */
function isStatefulSearch(value) {
  return isOpen(value) && value instanceof RegExp && (value.global || value.sticky);
}

/** An optional chain, as far as it has got. */
class Chain {
  /**
   * @param {unknown} value
   * @param {unknown} [receiver]
   * @param {unknown} [key]
   */
  constructor(value, receiver, key) {
    this.value = value;
    this.receiver = receiver;
    this.key = key;
  }

  /** @returns {Chain | undefined} */
  get optional() {
    return this.value === null || this.value === undefined ? undefined : this;
  }

  /** @param {unknown} key */
  get(key) {
    return new Chain(get(this.value, key), this.value, key);
  }

  /**
   * @param {unknown[]} values
   * @param {number} flags
   */
  call(values, flags) {
    return new Chain(apply(this.value, this.receiver, this.key, values, flags));
  }
}

/** @param {unknown} value */
export const chain = (value) => new Chain(value);
