// The script's modules, which the host has the enclave run one step at a time.

import * as wire from "../protocol/wire.js";
import { services } from "./line.js";
import { native } from "./world.js";

/**
 * @typedef {Parameters<import("../contract.js").Inside["module"]>[1]} Body
 * @typedef {object} Progress
 * @property {Body} body
 * @property {ReturnType<Body>} [steps]
 * @property {number} next The step that may be taken: none while one runs, or after one has thrown.
 */

const NONE = NaN;

/** @type {Map<number, Progress>} */
const modules = new Map();

/** @type {import("../contract.js").Inside["module"]} */
export function defineModule(file, body) {
  modules.set(file, { body, next: 0 });
}

services[wire.STEP] = (file, [index, ...gives]) => {
  const module = modules.get(file);
  if (!module || index !== module.next) {
    const path = native.facts.files[file]?.path ?? "a module";
    throw new Error(`the enclave runs the trusted statements of ${path} once each, in order`);
  }
  module.next = NONE;
  if (!module.steps) (module.steps = module.body()).next();
  const { value, done } = module.steps.next(gives);
  if (!done) module.next = index + 1;
  return value ?? [];
};

/** @type {Map<number, (value: unknown) => void>} */
const writers = new Map();
/** Values of watched variables whose modules have not begun. */
const early = new Map();

/** @type {import("../contract.js").Inside["watch"]} */
export function watch(variable, write) {
  writers.set(variable, write);
  if (early.has(variable)) write(early.get(variable));
  early.delete(variable);
}

services[wire.UPDATE] = (variable, items) => {
  const write = writers.get(variable);
  if (write) write(items[0]);
  else early.set(variable, items[0]);
};
