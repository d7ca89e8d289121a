// Gives a traced run's ES modules their probes, and this toolchain's `cleave`.

/** @import { InitializeHook, LoadHook, ResolveHook } from "node:module" */

const API = new URL("../package/index.mjs", import.meta.url).href;

/** @type {Map<string, string>} by URL */
let texts;

/** @type {InitializeHook<Map<string, string>>} */
export const initialize = (data) => void (texts = data);

/** @type {ResolveHook} */
export const resolve = (specifier, context, next) =>
  next(specifier === "cleave" ? API : specifier, context);

/** @type {LoadHook} */
export function load(url, context, next) {
  const source = texts.get(url);
  return source === undefined
    ? next(url, context)
    : { format: "module", source, shortCircuit: true };
}
