// `$rehearsal`, which the public world's modules call. See docs/script-design.md.

import { call, chain, construct, invoke } from "./calls.js";
import { array, fields, key, list, object, packed, spread, unpack } from "./literals.js";
import { accessor, forget, get, reference, remove, set, spoilAll } from "./members.js";
import { before, binary, known, present, template, test, unary } from "./operators.js";
import { at, lastPlace, setFiles } from "./places.js";
import {
  abandon,
  FRESH,
  isUnknown,
  isUnwinding,
  runtime,
  settle,
  SIGNAL,
  spoil,
  UNKNOWN,
} from "./unknown.js";

/** @param {() => void} giveUp */
function skip(giveUp) {
  giveUp();
  return UNKNOWN;
}

/**
 * @param {() => unknown} evaluate
 * @param {() => void} giveUp
 */
function region(evaluate, giveUp) {
  try {
    return evaluate();
  } catch (thrown) {
    settle(thrown);
    return skip(giveUp);
  }
}

/**
 * Keeps the signal from the user's `catch`.
 * @param {unknown} thrown
 */
function pass(thrown) {
  if (thrown === SIGNAL) throw thrown;
}

/**
 * What `using` holds in place of a value. Like `finally`, it does nothing as the signal passes, since
 * its effects are among those of the region that is being given up.
 * @param {any} value
 */
function resource(value) {
  if (Object(value) !== value) return value;
  /** @param {symbol} key */
  function disposer(key) {
    const method = value[key];
    if (typeof method !== "function") return method;
    return () => (isUnwinding() ? undefined : Reflect.apply(method, value, []));
  }
  return {
    get [Symbol.dispose]() {
      return disposer(Symbol.dispose);
    },
    get [Symbol.asyncDispose]() {
      return disposer(Symbol.asyncDispose);
    },
  };
}

/**
 * What a constructor that is given up returns. Before `super()` it has no object.
 * @param {() => object} receiver
 */
function built(receiver) {
  try {
    return receiver();
  } catch {
    return UNKNOWN;
  }
}

/** @param {unknown} value */
const first = (value) => value;

/** @param {string[]} paths those of the user's files */
export function install(paths) {
  setFiles(paths);
  runtime.rehearse({
    unknown: UNKNOWN,
    fresh: () => FRESH,
    isUnknown,
    spoil,
    isSignal: (thrown) => thrown === SIGNAL,
    lastReturn: lastPlace,
  });
  const value = {
    ...{ unknown: UNKNOWN, at, first, list },
    ...{ abandon, built, forget, isUnwinding, pass, region, resource, settle, skip, spoilAll },
    ...{ before, binary, known, present, template, test, unary },
    ...{ accessor, get, reference, remove, set },
    ...{ call, chain, construct, invoke },
    ...{ array, fields, key, object, packed, spread, unpack },
  };
  Object.defineProperty(globalThis, "$rehearsal", { value });
}
