// What the host does for the enclave.

import fs from "node:fs";
import { getSystemErrorMap } from "node:util";
import { createWhole, readIfPresent } from "../../package/files.js";
import * as wire from "../protocol/wire.js";
import { handles, loans, services } from "./line.js";
import { addon } from "./script.js";

const EINTR = 4;

/** @type {Map<string, () => unknown>} */
export const offers = new Map();

/** @param {string} name */
function lookUp(name) {
  const offer = offers.get(name);
  return offer ? offer() : name.split(".").reduce((whole, part) => Object(whole)[part], globalThis);
}

services[wire.CALL] = (handle, items) => Reflect.apply(handles.lent(handle), items.shift(), items);
services[wire.CONSTRUCT] = (handle, items) => Reflect.construct(handles.lent(handle), items);
services[wire.GET] = (handle, [key]) => handles.lent(handle)[key];
services[wire.HAS] = (handle, [key, mustBeOwn]) =>
  mustBeOwn ? {}.propertyIsEnumerable.call(handles.lent(handle), key) : key in handles.lent(handle);
services[wire.KEYS] = (handle) => Object.keys(handles.lent(handle));
services[wire.HAS_INSTANCE] = (handle, [value]) => value instanceof handles.lent(handle);
services[wire.PUT] = (handle, [key, value]) => Reflect.set(handles.lent(handle), key, value);
services[wire.DELETE] = (handle, [key]) => Reflect.deleteProperty(handles.lent(handle), key);
services[wire.CHANGE] = (loan, [number, contents, links]) =>
  loans.change(loan, number, contents, links);
services[wire.LOOK_UP] = (_, [name]) => lookUp(name);
services[wire.PRINT] = (_, [method, ...items]) => void Reflect.get(console, method)(...items);
services[wire.REJECT] = (_, [reason]) => {
  const rejected = Promise.reject(reason);
  return () => void rejected.catch(() => {});
};
services[wire.READ_SEALED] = (_, [file]) => readIfPresent(file);
services[wire.WRITE_SEALED] = (_, [file, blob]) => createWhole(file, blob);

/** @param {number} errno */
const reasonFor = (errno) => getSystemErrorMap().get(-errno)?.[1] ?? `error ${errno}`;

/**
 * Node's own stream may hold text back until the event loop runs, and `accept` blocks it.
 * @param {string} text
 */
const say = (text) => fs.writeSync(2, `cleave: ${text}\n`);

/** The secret that is being waited for. */
let wait = /** @type {{ name: string, listener: number, caller: number } | undefined} */ (
  undefined
);

/**
 * @param {string} name
 * @param {string} host
 * @param {number} asked
 */
function beginWait(name, host, asked) {
  const { listener, port } = addon.listen(host, asked);
  const address = `${host.includes(":") ? `[${host}]` : host}:${listener < 0 ? asked : port}`;
  if (listener < 0) {
    throw new Error(`cannot wait for the secret "${name}" on ${address}: ${reasonFor(-listener)}`);
  }
  say(`waiting for the secret "${name}" on ${address}; deliver it with \`cleave provision\``);
  return { name, listener, caller: -1 };
}

function endWait() {
  if (wait) fs.closeSync(wait.listener);
  wait = undefined;
}

services[wire.AWAIT_CALLER] = (_, [name, host, port]) => {
  wait ??= beginWait(name, host, port);
  let caller;
  do caller = addon.accept(wait.listener);
  while (caller === -EINTR);
  if (caller >= 0) return (wait.caller = caller);
  endWait();
  throw new Error(`cannot accept a caller for the secret "${name}": ${reasonFor(-caller)}`);
};

services[wire.DISMISS_CALLER] = (_, [errno]) => {
  if (!wait) return;
  fs.closeSync(wait.caller);
  if (errno) say(`refused a caller for "${wait.name}" (${reasonFor(errno)}); still waiting`);
  else endWait();
};
