// The copies whose changes go back to the host: see host/loans.js. Each is compared with a snapshot
// before every message, until nothing else refers to it. The worlds may let go of one at different
// times, but that shows in no message, since it can no longer change.

import { snapshotOf } from "../protocol/data.js";
import * as wire from "../protocol/wire.js";
import { native, rehearsal } from "./world.js";

/**
 * @typedef {import("../protocol/wire.js").Copies} Copies
 * @typedef {(kind: number, subject: number, items: unknown[]) => unknown} Send
 * @typedef {object} Loan
 * @property {number} handle
 * @property {boolean} isStored The enclave's own data, which may last, so it is followed for one call.
 * @property {number} first The number of `objects[0]`. Those before it are gone.
 * @property {any[]} objects
 * @property {any[]} before Their snapshots.
 */

/** How many loans may be open before it is worth looking for cycles among them. */
const FEW = 32;

/** @type {Loan[]} */
let loans = [];
/** @type {WeakMap<object, { loan: Loan, number: number }>} */
const origins = new WeakMap();
let crowd = FEW;
let isSending = false;

export const hasLoans = () => loans.length > 0;

/** @param {Loan} loan */
function open(loan) {
  loan.objects.forEach((object, number) => origins.set(object, { loan, number }));
  loans.push(loan);
}

/** @type {(handle: number, objects: Copies) => void} */
export function followRead(handle, objects) {
  if (objects)
    open({ handle, isStored: false, first: 0, objects, before: native.snapshot(objects) });
}

/** @type {(handle: number, sent: Copies) => void} */
export function followStored(handle, sent) {
  // No object is in two loans.
  const objects = sent?.map((object) => (origins.has(object) ? {} : object));
  if (objects) open({ handle, isStored: true, first: 0, objects, before: objects.map(snapshotOf) });
}

export function forgetStored() {
  for (const { handle, isStored, objects } of loans) {
    if (!isStored) continue;
    for (const object of objects) origins.delete(object);
    giveBack(handle);
  }
  loans = loans.filter(({ isStored }) => !isStored);
}

/** @param {Send} send */
export function sendChanges(send) {
  if (isSending) return;
  isSending = true;
  try {
    for (let index = 0; index < loans.length; index++) {
      const loan = loans[index];
      for (const position of native.changed(loan.objects, loan.before))
        sendChange(send, loan, position);
    }
  } finally {
    isSending = false;
  }
  loans = loans.filter(isInUse);
  if (loans.length > crowd) dropCycles();
}

/**
 * @param {Send} send
 * @param {Loan} loan
 * @param {number} position
 */
function sendChange(send, loan, position) {
  const object = loan.objects[position];
  let contents = rehearsal.unknown;
  /** @type {number[]} */
  const links = [];
  if (!rehearsal.isUnknown(object)) contents = loan.before[position] = snapshotOf(object);
  if (!rehearsal.isUnknown(contents) && Array.isArray(contents)) {
    contents = contents.map((value, index) => {
      const origin = origins.get(value);
      if (origin) links.push(index, origin.loan.handle, origin.number);
      return origin ? undefined : value;
    });
  }
  send(wire.CHANGE, loan.handle, [loan.first + position, contents, links]);
}

/** @param {number} handle */
const giveBack = (handle) => native.notice(wire.DROPPED_HANDLE, handle, 1);

/**
 * QuickJS frees an object with its last reference, and each comes before those that it holds.
 * @param {Loan} loan
 */
function isInUse(loan) {
  const { objects, before } = loan;
  let gone = 0;
  for (; gone < objects.length; gone++) {
    const weak = new WeakRef(objects[gone]);
    objects[gone] = undefined;
    if ((objects[gone] = weak.deref())) break;
    before[gone] = undefined;
  }
  if (gone > 0) {
    objects.splice(0, gone);
    before.splice(0, gone);
    loan.first += gone;
  }
  if (objects.length === 0) giveBack(loan.handle);
  return objects.length > 0;
}

/** For a moment, only `origins` holds each loan, for as long as one of its objects lives. */
function dropCycles() {
  const weakLoans = loans.map((loan) => ({ handle: loan.handle, weak: new WeakRef(loan) }));
  loans = [];
  native.collect();
  for (const { handle, weak } of weakLoans) {
    const loan = weak.deref();
    if (loan) loans.push(loan);
    else giveBack(handle);
  }
  crowd = FEW + 2 * loans.length;
}
