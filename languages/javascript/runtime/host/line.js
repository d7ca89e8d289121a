// The host's end of the conversation with the enclave.

import { pathToFileURL } from "node:url";
import { LeakError } from "../../package/checks.js";
import { converse } from "../protocol/conversation.js";
import { contentsOf } from "../protocol/data.js";
import { Handles } from "../protocol/handles.js";
import { Values } from "../protocol/values.js";
import * as wire from "../protocol/wire.js";
import { decode } from "./decode.js";
import { Encoder } from "./encode.js";
import { createLikeness } from "./likeness.js";
import { Loans } from "./loans.js";
import { makeProxy, refusePlaceholder } from "./proxies.js";
import { addon, files } from "./script.js";
import { changed, snapshot } from "./snapshots.js";

/**
 * @typedef {import("../protocol/wire.js").Copies} Copies
 * @typedef {import("../protocol/conversation.js").Contents} Contents
 * @typedef {import("../contract.js").Place} Place
 */

/** How many dropped handles are worth a message. */
const HANDLES_IN_A_BATCH = 128;
const NOTICE_SIZE = 24;
const { outbox, inbox } = addon;

/** @type {import("../protocol/conversation.js").Service[]} */
export const services = [];
/** @type {number[]} */
let dropped = [];

export const handles = new Handles({
  makeProxy,
  weaken: addon.weaken,
  revive: addon.revive,
  giveBack: (handle, arrivals) => dropped.push(handle, arrivals),
});
export const values = new Values(handles);
export const loans = new Loans(handles);

/** Once set, every call throws it. */
let failure = /** @type {Error | undefined} */ (undefined);
let outgoing = /** @type {Buffer | number} */ (0);
/** Whether `outgoing` answers a call of the enclave's. */
let isAnswer = false;
let outgoingLoan = 0;
/** A getter may call the enclave while a message is being written. */
let isOutboxTaken = false;
let willAskForRejections = false;
let thrownAt = /** @type {Place | undefined} */ (undefined);

/** @type {import("../protocol/wire.js").Describe} */
function describe(value) {
  refusePlaceholder(value);
  return values.describe(value);
}

/**
 * @param {number} tag
 * @param {any} head
 */
function create(tag, head) {
  if (tag === wire.LIKENESS || tag === wire.FUNCTION_LIKENESS) return createLikeness(tag, head);
  const value = /** @type {any} */ (values.create(tag, head));
  // The proxy's `then` is a call, which has to wait until this message has been read.
  if (tag === wire.PROMISE) return Promise.resolve().then(() => value);
  if (tag === wire.YOUR_ERROR && value.message !== head[1]) Reflect.set(value, "message", head[1]);
  if (tag === wire.ERROR) value.stack += trustedFrame() + hostFrames();
  return value;
}

/** @param {import("./script.js").ScriptFile} file */
const frameName = ({ format, absolute }) =>
  format === "module" ? pathToFileURL(absolute).href : absolute;

const trustedFrame = () =>
  thrownAt ? `\n    at <enclave> (${frameName(files[thrownAt.file])}:${thrownAt.line})` : "";

/** The stack, less the runtime's own frames. */
function hostFrames() {
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit += 30;
  const frames = `${new Error().stack}`.split("\n").slice(1);
  Error.stackTraceLimit = limit;
  return frames
    .filter((frame) => !frame.includes(__filename))
    .slice(0, limit)
    .map((frame) => `\n${frame}`)
    .join("");
}

/**
 * Where the enclave names no place, the script's innermost line on the host is the next best.
 * @param {import("./addon.js").Stop} stop
 */
function leakError({ phrase, file, line }) {
  const frames = hostFrames();
  let place = line && files[file] ? `${files[file].path}:${line}` : undefined;
  for (const frame of frames.split("\n")) {
    const caller = files.find((candidate) =>
      frame.replace("(", " ").includes(` ${frameName(candidate)}:`),
    );
    if (caller) place ??= `${caller.path}:${/:(\d+):\d+\)?$/.exec(frame)?.[1]}`;
  }
  const error = new LeakError(place ? `${place}: ${phrase}` : phrase);
  error.stack = `${error}${frames}`;
  return error;
}

/** @type {import("../protocol/conversation.js").Line["write"]} */
function write(kind, subject, items, describer, known) {
  const isNested = isOutboxTaken;
  const encoder = new Encoder(isNested ? Buffer.alloc(0) : outbox, describer, known);
  isOutboxTaken = true;
  try {
    encoder.put(kind, 0);
    encoder.put(subject, 0);
    for (let index = 0; index < items.length; index++) encoder.put(items[index], 0);
  } finally {
    isOutboxTaken = isNested;
  }
  outgoing = encoder.bytes === outbox ? encoder.size : encoder.bytes.subarray(0, encoder.size);
  isAnswer = kind < 0;
  if (isAnswer) outgoingLoan = subject;
  return encoder.objects;
}

/**
 * @param {Copies} sent
 * @returns {import("../protocol/wire.js").Message}
 */
function exchange(sent) {
  if (failure) throw failure;
  const reply = addon.exchange(outgoing);
  outgoing = 0;
  thrownAt = undefined;
  let message;
  if (typeof reply === "number") {
    message = decode(inbox, reply, create, sent);
  } else if (Array.isArray(reply)) {
    heed(reply[1]);
    message = decode(reply[0], reply[0].length, create, sent);
  } else {
    throw (failure = leakError(reply));
  }
  if (message[0] !== wire.DROPPED) return message;
  const error = new RangeError(
    "a message does not fit in the enclave's heap; send less at a time, or raise `heap` in cleave.toml",
  );
  if (!isAnswer) return [wire.THROWN, 0, [error], undefined];
  handles.takeBack(outgoingLoan, 1);
  write(wire.THROWN, 0, [error], describe);
  return exchange(sent);
}

/** @param {Buffer} notices */
function heed(notices) {
  for (let at = 0; at + NOTICE_SIZE <= notices.length; at += NOTICE_SIZE) {
    const [first, second] = [notices.readDoubleLE(at + 8), notices.readDoubleLE(at + 16)];
    if (notices.readDoubleLE(at) === wire.DROPPED_HANDLE) handles.takeBack(first, second);
    else if (files[first]) thrownAt = { file: first, line: second };
  }
}

/**
 * @param {unknown} cause
 * @returns {never}
 */
function abandon(cause) {
  throw (failure ??= new Error("the line to the enclave has broken", { cause }));
}

const complete = converse(
  {
    write,
    exchange,
    finish: catchUp,
    snapshot,
    changed,
    contents: contentsOf,
    lend: loans.lend,
    abandon,
  },
  services,
  describe,
);

/**
 * @param {number} kind
 * @param {number} subject
 * @param {unknown[]} items
 */
export function call(kind, subject, items) {
  if (!willAskForRejections) {
    willAskForRejections = true;
    queueMicrotask(() => process.nextTick(askForRejections));
  }
  catchUp();
  return complete(write(kind, subject, items, describe));
}

/**
 * Runs after the jobs that follow a call, just before Node looks for its own unhandled rejections.
 * It has to ask each time, since the public world cannot tell whether the secret one has any.
 */
function askForRejections() {
  try {
    if (!failure) complete(write(wire.REPORT_REJECTIONS, 0, [], describe));
  } finally {
    willAskForRejections = false;
  }
}

/**
 * @typedef {object} Watch
 * @property {number} variable
 * @property {() => unknown} read
 * @property {{ value: unknown, objects: object[], before: Contents[] }} [sent]
 */

/** @type {Watch[]} */
export const watches = [];

/** Tells the enclave what has happened on the host since its last message. */
function catchUp() {
  if (failure) return;
  if (dropped.length >= 2 * HANDLES_IN_A_BATCH) {
    const batch = dropped;
    dropped = [];
    complete(write(wire.TAKE_BACK, 0, batch, describe));
  }
  for (let index = 0; index < watches.length; index++) update(watches[index]);
}

/** @param {Watch} watch */
function update(watch) {
  let value;
  try {
    value = watch.read();
  } catch {
    return; // It has not been initialized yet.
  }
  const { sent } = watch;
  if (sent && Object.is(sent.value, value) && changed(sent.objects, sent.before).length === 0)
    return;
  const objects = write(wire.UPDATE, watch.variable, [value], describe) ?? [];
  const before = snapshot(objects);
  complete(objects);
  watch.sent = { value, objects, before };
}
