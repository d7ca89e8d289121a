// The package `cleave`, inside. Where the secret world gets a secret, the public one gets the unknown.

import * as checks from "../../package/checks.js";
import { bytesOf, describeOnlyData } from "../protocol/data.js";
import * as wire from "../protocol/wire.js";
import { call } from "./line.js";
import { LEAK_IN_ARGUMENT, here, isSecret, native, rehearsal, stop } from "./world.js";

/** Every call of `declassify` that the front end did not find. */
const UNNUMBERED_SITE = 0xffffffff;

/**
 * Makes plain data the outgoing message. Returns false if it holds the unknown.
 * @param {unknown} value
 * @param {import("../protocol/wire.js").Describe} describe
 */
function stage(value, describe) {
  try {
    native.encode(wire.RETURNED, 0, [value], describe);
    return true;
  } catch (thrown) {
    if (rehearsal.isUnknown(thrown)) return false;
    throw thrown;
  }
}

/**
 * @param {string} user
 * @param {unknown} value
 */
function stageSecret(user, value) {
  if (value === null || value === undefined) throw checks.notData(user, value);
  stage(value, describeOnlyData(user));
}

/** @param {unknown} value */
export const structuredClone = (value) =>
  stage(value, describeOnlyData("structuredClone")) ? native.decode()[2][0] : rehearsal.unknown;

/** @param {unknown} value */
function secret(value) {
  stageSecret("cleave.secret", value);
  return isSecret ? native.decode()[2][0] : rehearsal.fresh();
}

export const release = isSecret ? native.releaseSecret : native.releasePublic;

/** @type {import("../contract.js").Inside["draw"]} */
export function draw(size, make) {
  if (!isSecret) return /** @type {any} */ (rehearsal.fresh());
  const bytes = new Uint8Array(size);
  native.fillRandom(bytes);
  return make(bytes);
}

/**
 * @template {ArrayBufferView} View
 * @param {View} view
 */
export function getRandomValues(view) {
  if (rehearsal.isUnknown(view)) return view;
  if (!ArrayBuffer.isView(view)) throw new TypeError("getRandomValues takes a typed array");
  if (isSecret) native.fillRandom(bytesOf(view));
  else rehearsal.spoil(view);
  return view;
}

export const randomUUID = () =>
  draw(16, (bytes) => {
    bytes[6] = (bytes[6] & 0x0f) | 0x40;
    bytes[8] = (bytes[8] & 0x3f) | 0x80;
    const digits = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
    return digits.replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
  });

function random(size = 32) {
  if (!rehearsal.isUnknown(size)) checks.checkSize(size);
  return draw(size, (bytes) => Buffer.from(bytes.buffer));
}

/** @param {unknown[]} settings what the host is told */
function stopAtSecretSetting(settings) {
  if (settings.some((value) => rehearsal.isUnknown(value))) stop(LEAK_IN_ARGUMENT, here());
}

/**
 * @param {string} file
 * @param {() => unknown} make
 * @returns {any}
 */
function sealed(file, make = random) {
  stopAtSecretSetting([file]);
  checks.checkSealing(file, make);
  let blob = call(wire.READ_SEALED, 0, [file]);
  if (!blob) {
    stageSecret("cleave.sealed", make());
    blob = native.seal(file);
    if (typeof blob === "number") throw new Error(`cannot seal ${file}: error ${blob}`);
    // Another process may have been first.
    if (!call(wire.WRITE_SEALED, 0, [file, blob])) blob = call(wire.READ_SEALED, 0, [file]);
  }
  const opened = native.unseal(file, blob);
  if (typeof opened === "number") {
    throw new Error(
      `cannot open the secret in ${file}: it is damaged, or was sealed under another name, ` +
        "by another enclave or on another machine",
    );
  }
  return opened ? opened[2][0] : rehearsal.fresh();
}

/**
 * @param {string} name
 * @param {import("../../package/index.js").Provisioning} options
 * @returns {any}
 */
function provisioned(name, options) {
  stopAtSecretSetting([name, options]);
  stopAtSecretSetting([options?.owner, options?.listen]);
  const { owner, host, port } = checks.checkProvisioning(name, options);
  const hash = Uint8Array.from(owner.match(/../g) ?? [], (digits) => parseInt(digits, 16));
  for (;;) {
    const bytes = native.provision(call(wire.AWAIT_CALLER, 0, [name, host, port]), hash);
    const isRefused = typeof bytes === "number";
    call(wire.DISMISS_CALLER, 0, [isRefused ? bytes : 0]);
    if (!isRefused) return isSecret ? Buffer.from(bytes) : rehearsal.fresh();
  }
}

/** @type {import("../contract.js").Api} */
export const api = {
  secret,
  declassify: (value) => release(UNNUMBERED_SITE, value),
  random,
  sealed,
  provisioned,
  LeakError: checks.LeakError,
};
Object.defineProperty(api, "default", { value: api });
