// Calls across the boundary, for the host and for each world. A call that is answered by a call nests.

import { contentsOf, fill } from "./data.js";
import { DROPPED, INVOKE, RETURNED, THROWN } from "./wire.js";

/**
 * @typedef {import("./wire.js").Copies} Copies
 * @typedef {import("./wire.js").Describe} Describe
 * @typedef {import("./wire.js").Message} Message
 * @typedef {unknown[] | Uint8Array} Contents
 * @typedef {(subject: number, items: any[]) => unknown} Service
 */

/**
 * @typedef {object} Line
 * @property {(kind: number, subject: number, items: unknown[], describe: Describe,
 *   known?: Copies) => Copies} write Makes the next message.
 * @property {(sent: Copies) => Message | undefined} exchange Sends it, and gives the other side's
 *   next one, or undefined if that did not fit.
 * @property {(outcome: number, result: unknown, kind: number) => void} finish Runs when a call of that
 *   kind has been served.
 * @property {(one: Contents, other: Contents) => boolean} same
 * @property {(object: object) => boolean} [isSpoiled]
 * @property {(failure: unknown) => never} abandon The two sides may be out of step.
 */

/** @param {object} object */
function snapshotOf(object) {
  const contents = contentsOf(object);
  return Array.isArray(contents) ? contents : contents.slice();
}

/** @param {object[]} objects */
export const snapshotsOf = (objects) => objects.map(snapshotOf);

/**
 * @param {Line} line
 * @param {Service[]} services by kind
 * @param {Describe} describe
 */
export function converse(line, services, describe) {
  const { write, exchange, finish, same, isSpoiled } = line;

  /**
   * Sends the call that has been written, and ends as it does.
   * @param {Copies} sent
   * @returns {any}
   */
  function complete(sent) {
    let message;
    try {
      while (!(message = exchange(sent)) || message[0] >= 0) {
        if (message) serve(message[0], message[1], message[2], message[3]);
        else write(DROPPED, 0, [], describe);
      }
    } catch (failure) {
      return line.abandon(failure);
    }
    const items = message[2];
    for (let index = 1; index < items.length; index += 2) {
      const changed = typeof items[index] === "number" ? sent?.[items[index]] : undefined;
      if (!changed) throw new TypeError("a message is malformed");
      fill(changed, items[index + 1]);
    }
    if (message[0] === RETURNED) return items[0];
    throw items[0];
  }

  /**
   * Writes the answer to a call.
   * @param {number} kind
   * @param {number} subject
   * @param {any[]} items
   * @param {Copies} objects
   */
  function serve(kind, subject, items, objects) {
    const before = objects && kind <= INVOKE && snapshotsOf(objects);
    let outcome = RETURNED;
    let result;
    try {
      result = services[kind](subject, items);
    } catch (thrown) {
      outcome = THROWN;
      result = thrown;
    }
    finish(outcome, result, kind);
    try {
      write(
        outcome,
        0,
        before ? [result, ...changes(objects, before)] : [result],
        describe,
        objects,
      );
    } catch (unfit) {
      write(THROWN, 0, [unfit], describe);
    }
  }

  /**
   * The number and contents of each object that is not as it was.
   * @param {object[]} objects
   * @param {Contents[]} before
   */
  function changes(objects, before) {
    const found = [];
    for (let number = 0; number < objects.length; number++) {
      const object = objects[number];
      if (isSpoiled?.(object)) return [number, object];
      const contents = contentsOf(object);
      if (!same(contents, before[number])) found.push(number, contents);
    }
    return found;
  }

  return { complete, changes };
}
