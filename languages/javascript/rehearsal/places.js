// Which code is the user's, and which of its lines last handed on what may be unknown.

import { runtime, SIGNAL, settle } from "./unknown.js";

/** @type {string[]} */
let files = [];
let latest = -1;
let notes = 0;

/** @param {string[]} paths */
export const setFiles = (paths) => void (files = paths);

/**
 * @template T
 * @param {number} place
 * @param {T} value
 */
export function at(place, value) {
  latest = place;
  notes += 1;
  return value;
}

export const lastPlace = () =>
  latest < 0 ? undefined : { file: latest % files.length, line: Math.floor(latest / files.length) };

export const countNotes = () => notes;

/**
 * Passes on what a built-in threw, unless the unknown made it fail. If the user's `toString` returns
 * the unknown, which is an object, the failure is a TypeError.
 * @param {unknown} thrown
 * @param {number} notesBefore
 */
export function excuse(thrown, notesBefore) {
  const isFromConversion =
    thrown !== SIGNAL &&
    notes !== notesBefore &&
    thrown instanceof TypeError &&
    /primitive/i.test(thrown.message);
  if (!isFromConversion) settle(thrown);
}

/** @type {WeakMap<Function, boolean>} */
const preparedness = new WeakMap();

/**
 * Whether a function can be given the unknown: the user's were rewritten for it, and the runtime's
 * stop the enclave if they must.
 * @param {Function} callee
 */
export function isPrepared(callee) {
  let answer = preparedness.get(callee);
  if (answer === undefined) {
    // QuickJS records where each function was compiled.
    answer = runtime.isBoundary(callee) || files.includes(Reflect.get(callee, "fileName"));
    preparedness.set(callee, answer);
  }
  return answer;
}

/** @param {Function} callee */
export const markPrepared = (callee) => void preparedness.set(callee, true);

/** Stops the enclave at the user's current line. */
export function stopHere() {
  const { file, line } = runtime.here() ?? { file: 0, line: 1 };
  return runtime.stop(file, line);
}
