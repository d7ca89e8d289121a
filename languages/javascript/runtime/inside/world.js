// The world that this copy of the runtime is in, and how it stops the enclave.

/** @typedef {import("../contract.js").Place} Place */

/** @type {import("./native.js").Native} */
export const native = Reflect.get(globalThis, "$native");
Reflect.deleteProperty(globalThis, "$native");

export const { isSecret } = native;

// As `enum cleave_cause` has them.
export const LEAK_IN_RESULT = 0;
export const LEAK_IN_ARGUMENT = 1;
export const LEAK_IN_EXCEPTION = 2;
export const LEAK_IN_CHANGE = 3;
export const LEAK_IN_GLOBAL = 4;
export const LEAK_IN_OUTPUT = 5;
export const LEAK_BY_BRANCH = 6;
export const LEAK_BY_EXCEPTION = 7;
export const LEAK_BY_USE = 8;
export const BAD_MESSAGE = 10;
export const RUNTIME_FAILED = 12;

const PLACEHOLDER = Symbol("unknown");

/**
 * The secret world keeps this one. So does a public world that has no rehearsal, in which secrets can
 * only be stored and declassified.
 * @type {import("../contract.js").Rehearsal}
 */
export let rehearsal = {
  unknown: PLACEHOLDER,
  fresh: () => PLACEHOLDER,
  isUnknown: (value) => value === PLACEHOLDER,
  spoil() {},
  isSignal: () => false,
  lastReturn: () => undefined,
};

/** @param {import("../contract.js").Rehearsal} library */
export function rehearse(library) {
  rehearsal = library;
  if (!isSecret) native.screen(library.isUnknown);
}
rehearse(rehearsal);

/**
 * @param {number} cause
 * @param {Place | undefined} place
 * @returns {never}
 */
export function stop(cause, place) {
  return native.stop(cause, place?.file ?? 0, place?.line ?? 0);
}

/**
 * Stops the enclave if the rehearsal has given up on something that it cannot do without.
 * @param {unknown} thrown
 */
export function stopAtSignal(thrown) {
  if (!rehearsal.isSignal(thrown)) return;
  stop(LEAK_BY_USE, rehearsal.placeOf?.(thrown) ?? placeOf(thrown) ?? rehearsal.lastReturn());
}

const { files } = native.facts;
native.declareFiles(files.map(({ lines }) => lines));
const fileNumbers = new Map(files.map(({ path }, file) => [path, file]));

/** @type {WeakMap<object, Place>} */
const places = new WeakMap();

/**
 * The worlds run different code, so `stack` names no frames. The place is kept beside the error.
 * @param {any} error
 * @param {NodeJS.CallSite[]} frames
 */
function notePlace(error, frames) {
  for (const frame of frames) {
    const file = fileNumbers.get(frame.getFileName() ?? "");
    const line = frame.getLineNumber();
    if (file === undefined || !line || line < 0) continue;
    const isItsConstructor = {}.isPrototypeOf.call(frame.getFunction()?.prototype ?? {}, error);
    if (isItsConstructor) continue;
    places.set(error, { file, line: Math.min(line, files[file].lines) });
    break;
  }
  const { name, message } = error;
  return typeof message === "string" && message ? `${name}: ${message}` : `${name}`;
}
Error.prepareStackTrace = notePlace;
Error.stackTraceLimit = 64;

/**
 * Where an error was made.
 * @param {any} error
 */
export const placeOf = (error) => places.get(error);

/** The innermost line of the script's own. */
export const here = () => placeOf(new Error());
