// Calls across the boundary, for the host and for each world. A call that is answered by a call nests.

import { fill } from "./data.js";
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
 * @property {(objects: object[]) => Contents[]} snapshot Copies the contents of each.
 * @property {(objects: object[], before: Contents[]) => number[]} changed
 * @property {(object: object) => unknown} contents What to send of one that has changed.
 * @property {(kind: number, result: unknown, received: Copies, answer: (loan: number) => Copies) =>
 *   void} [lend] Has a result written, and keeps the objects whose changes are to come back.
 * @property {(failure: unknown) => never} abandon The two sides may be out of step.
 */

/** @type {number[]} */
const NONE = [];

/**
 * Returns the function that sends a call, once it has been written.
 * @param {Line} line
 * @param {Service[]} services by kind
 * @param {Describe} describe
 */
export function converse(line, services, describe) {
  const { write, exchange, finish, snapshot, changed, contents, lend } = line;

  /**
   * Sends the call that has been written, and ends as it does.
   * @param {Copies} sent
   * @param {(loan: number, received: Copies) => void} [borrow]
   * @returns {any}
   */
  function complete(sent, borrow) {
    let message;
    try {
      while (!(message = exchange(sent)) || message[0] >= 0) {
        if (message) serve(message[0], message[1], message[2], message[3]);
        else write(DROPPED, 0, [], describe);
      }
    } catch (failure) {
      return line.abandon(failure);
    }
    if (message[1]) borrow?.(message[1], message[3]);
    const items = message[2];
    for (let index = 1; index < items.length; index += 2) {
      const object = typeof items[index] === "number" ? sent?.[items[index]] : undefined;
      if (!object) throw new TypeError("a message is malformed");
      fill(object, items[index + 1]);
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
    const before = objects && kind <= INVOKE && snapshot(objects);
    let outcome = RETURNED;
    let result;
    try {
      result = services[kind](subject, items);
    } catch (thrown) {
      outcome = THROWN;
      result = thrown;
    }
    try {
      finish(outcome, result, kind);
      const answer = [result];
      if (lend && kind > INVOKE && outcome === RETURNED) {
        return lend(kind, result, objects, (loan) => write(outcome, loan, answer, describe));
      }
      const numbers = before ? changed(objects, before) : NONE;
      for (let index = 0; objects && index < numbers.length; index++) {
        answer.push(numbers[index], contents(objects[numbers[index]]));
      }
      write(outcome, 0, answer, describe, before ? objects : undefined);
    } catch (unfit) {
      write(THROWN, 0, [unfit], describe);
    }
  }

  return complete;
}
