// Finds the objects that have changed since they crossed.

import { contentsOf, snapshotOf } from "../protocol/data.js";

/** @typedef {import("../protocol/conversation.js").Contents} Contents */

/** @type {import("../protocol/conversation.js").Line["snapshot"]} */
export const snapshot = (objects) => objects.map(snapshotOf);

/**
 * @param {Contents} one
 * @param {Contents} other
 */
function isSame(one, other) {
  if (!Array.isArray(one)) return Buffer.compare(one, /** @type {Uint8Array} */ (other)) === 0;
  if (one.length !== other.length) return false;
  for (let index = 0; index < one.length; index++) {
    if (!Object.is(one[index], other[index])) return false;
  }
  return true;
}

/** @type {import("../protocol/conversation.js").Line["changed"]} */
export function changed(objects, before) {
  const numbers = [];
  for (let number = 0; number < objects.length; number++) {
    const object = objects[number];
    const now = Array.isArray(object) ? object : contentsOf(object);
    if (!isSame(now, before[number])) numbers.push(number);
  }
  return numbers;
}
