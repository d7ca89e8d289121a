// The console. The host formats what is printed, from a copy of all that Node would show of it.

import { fieldsOf } from "../protocol/data.js";
import * as wire from "../protocol/wire.js";
import { call, values } from "./line.js";
import { stopAtSignal } from "./world.js";

const METHODS =
  `assert clear count countReset debug dir error group groupCollapsed groupEnd info log
  table time timeEnd timeLog trace warn`.split(/\s+/);

/** @type {import("../protocol/wire.js").Describe} */
function describeForPrinting(value) {
  stopAtSignal(value);
  const form = values.describeUnlessLent(value);
  if (form) return form;
  if (typeof value === "function") {
    const isClass = Object.getOwnPropertyDescriptor(value, "prototype")?.writable === false;
    return [wire.FUNCTION_LIKENESS, [value.name, isClass]];
  }
  return [wire.LIKENESS, Object.getPrototypeOf(value)?.constructor?.name ?? "", fieldsOf(value)];
}

/**
 * @param {string} method
 * @returns {(...items: unknown[]) => void}
 */
const printer =
  (method) =>
  (...items) =>
    call(wire.PRINT, 0, [method, ...items], describeForPrinting);

/** For the script's own code. */
export const hostConsole = Object.fromEntries(METHODS.map((method) => [method, printer(method)]));

/** For libraries, whose output could depend on secrets in ways that nothing rehearses. */
export const silentConsole = Object.fromEntries(METHODS.map((method) => [method, () => {}]));
