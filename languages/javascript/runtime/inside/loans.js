// The copies whose changes go back to the host: see host/loans.js. Each is compared with a snapshot
// before a message, until nothing else refers to it. The worlds may let go of one at different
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
 * @property {number} size About how many small objects it would make.
 * @property {number} age How many messages this call has sent since it was opened.
 * @property {any[]} objects
 * @property {any[]} before Their snapshots.
 */

/** So many loans are not worth a search for cycles, nor so many comparisons worth saving. */
const FEW = 32;
/** How many objects of one loan are compared in a call before the comparisons thin out. */
const EFFORT = 65536;

/** @type {Loan[]} */
let loans = [];
/** @type {WeakMap<object, { loan: Loan, number: number }>} */
const origins = new WeakMap();
let crowd = FEW;
let isSending = false;

export const hasLoans = () => loans.length > 0;

/** @param {Omit<Loan, "first" | "size" | "age">} start */
function open(start) {
  const size = start.before.reduce((sum, { length }) => sum + 1 + (length >> 4), 0);
  const loan = { ...start, first: 0, size, age: 0 };
  loan.objects.forEach((object, number) => origins.set(object, { loan, number }));
  loans.push(loan);
}

/** @type {(handle: number, objects: Copies) => void} */
export function followRead(handle, objects) {
  if (objects) open({ handle, isStored: false, objects, before: native.snapshot(objects) });
}

/** @type {(handle: number, sent: Copies) => void} */
export function followStored(handle, sent) {
  // No object is in two loans.
  const objects = sent?.map((object) => (origins.has(object) ? {} : object));
  if (objects) open({ handle, isStored: true, objects, before: objects.map(snapshotOf) });
}

export function forgetStored() {
  for (const { handle, isStored, objects } of loans) {
    if (!isStored) continue;
    for (const object of objects) origins.delete(object);
    giveBack(handle);
  }
  loans = loans.filter(({ isStored }) => !isStored);
}

/**
 * Comparing a large copy before each of many messages would take quadratic time, so after a while it
 * is done ever more rarely. This depends only on what both worlds know.
 * @param {Loan} loan
 */
function isDue(loan) {
  const age = ++loan.age;
  return age <= FEW || age * loan.size <= EFFORT || (age & (age - 1)) === 0;
}

/**
 * @param {Send} send
 * @param {boolean} isEnd of a call, which no change may outlast
 */
export function sendChanges(send, isEnd) {
  if (isSending) return;
  isSending = true;
  /** @type {Set<Loan>} */
  const waiting = new Set();
  try {
    for (let index = 0; index < loans.length; index++) {
      const loan = loans[index];
      if (isEnd) loan.age = 0;
      if (!isDue(loan)) {
        waiting.add(loan);
        continue;
      }
      for (const position of native.changed(loan.objects, loan.before))
        sendChange(send, loan, position);
    }
  } finally {
    isSending = false;
  }
  loans = loans.filter((loan) => waiting.has(loan) || isInUse(loan));
  if (loans.length > crowd && waiting.size === 0) dropCycles();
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
