// A world's end of the conversation with the host.

import { converse } from "../protocol/conversation.js";
import { contentsOf, describeOnlyData, fill } from "../protocol/data.js";
import { Handles } from "../protocol/handles.js";
import { Values } from "../protocol/values.js";
import * as wire from "../protocol/wire.js";
import { followRead, followStored, forgetStored, hasLoans, sendChanges } from "./loans.js";
import { makeProxy } from "./proxies.js";
import * as world from "./world.js";
import { here, isSecret, native, placeOf, rehearsal, stop, stopAtSignal } from "./world.js";

const { encode, exchange, drain, notice, snapshot, changed } = native;

/** @type {import("../protocol/conversation.js").Service[]} */
export const services = [];

export const handles = new Handles({
  makeProxy,
  weaken: (proxy) => new WeakRef(proxy),
  revive: (weak) => weak.deref(),
  giveBack: (handle, arrivals) => notice(wire.DROPPED_HANDLE, handle, arrivals),
});
export const values = new Values(handles);

/** How many calls to the host are open. */
let depth = 0;
/** The kind of call that was served last. */
let served = wire.STEP;

/** The place to name if the outgoing message cannot leave. A step's is left to the host. */
const blamedPlace = () => here() ?? (served === wire.STEP ? undefined : rehearsal.lastReturn());

/** @type {import("../protocol/wire.js").Describe} */
function describe(value) {
  stopAtSignal(value);
  return values.describe(value);
}

/** @type {import("../protocol/conversation.js").Line["write"]} */
function write(kind, subject, items, describer, known) {
  try {
    return encode(kind, subject, items, describer, known);
  } catch (thrown) {
    if (rehearsal.isUnknown(thrown)) stopAtUnknown(kind, items[0], known);
    stopAtSignal(thrown);
    throw thrown;
  }
}

/**
 * @param {number} kind of the message that holds the unknown
 * @param {unknown} first its first value
 * @param {import("../protocol/wire.js").Copies} known
 */
function stopAtUnknown(kind, first, known) {
  if (kind === wire.CHANGE) stop(world.LEAK_IN_CHANGE, blamedPlace());
  if (kind === wire.REJECT) stop(world.LEAK_IN_EXCEPTION, placeOf(first) ?? rehearsal.lastReturn());
  if (kind >= 0) stop(kind === wire.PRINT ? world.LEAK_IN_OUTPUT : world.LEAK_IN_ARGUMENT, here());
  const place = served === wire.STEP ? undefined : rehearsal.lastReturn();
  try {
    encode(kind, 0, [first], describe, known);
  } catch {
    if (kind === wire.THROWN) stop(world.LEAK_IN_EXCEPTION, placeOf(first) ?? place);
    stop(served === wire.STEP ? world.LEAK_IN_GLOBAL : world.LEAK_IN_RESULT, place);
  }
  stop(world.LEAK_IN_CHANGE, place);
}

/** @type {import("../protocol/conversation.js").Line["finish"]} */
function finish(outcome, result, kind) {
  // Jobs must not run in the middle of other code. They may cross, so nothing has been written yet.
  if (depth === 0) drain();
  served = kind;
  if (outcome === wire.THROWN) stopAtSignal(result);
  if (hasLoans()) {
    sendChanges(send, true);
    if (depth === 0) forgetStored();
    served = kind;
  }
  if (outcome === wire.THROWN) locate(result);
}

/**
 * Says where the exception in the next message was made.
 * @param {unknown} thrown
 */
export function locate(thrown) {
  const place = placeOf(thrown);
  if (!place || values.isCopiedError(thrown)) return;
  if (isSecret) native.blame(world.LEAK_BY_EXCEPTION, place.file, place.line);
  else notice(wire.THROWN_AT, place.file, place.line);
}

/** @type {import("../protocol/conversation.js").Line["abandon"]} */
function abandon(failure) {
  stopAtSignal(failure);
  return stop(world.RUNTIME_FAILED, here());
}

/**
 * For a spoiled argument, what makes `write` stop the enclave.
 * @param {object} object
 */
const contents = (object) => (rehearsal.isUnknown(object) ? rehearsal.unknown : contentsOf(object));

const complete = converse(
  { write, exchange, finish, snapshot, changed, contents, abandon },
  services,
  describe,
);

native.connect({
  create: (tag, head) => values.create(tag, head),
  fill,
  contents: contentsOf,
  releasable: describeOnlyData("cleave.declassify"),
  halt: (cause) => stop(cause, blamedPlace()),
  callee(handle) {
    served = wire.CALL;
    // A waiting job keeps native code from answering without `finish`.
    if (hasLoans()) queueMicrotask(() => {});
    return handles.lent(handle);
  },
});

services[wire.CONCLUDE] = (outcome, items) => {
  if (outcome === wire.RETURNED) return items[0];
  throw items[0];
};

/**
 * @param {number} kind
 * @param {number} subject
 * @param {unknown[]} items
 */
export function call(kind, subject, items, describer = describe) {
  if (hasLoans() && (kind !== wire.PRINT || items.some((it) => typeof it === "object")))
    sendChanges(send, false);
  return send(kind, subject, items, describer);
}

/**
 * @param {number} kind
 * @param {number} subject
 * @param {unknown[]} items
 */
function send(kind, subject, items, describer = describe) {
  const sent = write(kind, subject, items, describer);
  depth++;
  try {
    // The host may change what it is called with, but not what is printed or stored.
    if (kind <= wire.INVOKE) return complete(sent);
    if (kind === wire.GET || kind === wire.LOOK_UP) return complete(undefined, followRead);
    const isStored = kind === wire.PUT || kind === wire.CHANGE;
    return complete(undefined, isStored ? (loan) => followStored(loan, sent) : undefined);
  } finally {
    depth--;
  }
}

/** Answers the host's first message, and then all its calls. */
export function serveForever() {
  write(wire.RETURNED, 0, [], describe);
  try {
    complete(undefined);
  } finally {
    // The host has answered a call that was never made.
    stop(world.BAD_MESSAGE, undefined);
  }
}
