// The first script that each world runs. It defines `$cleave`, and the globals that QuickJS lacks.

import { LEAK_BY_BRANCH, here, native, rehearse, stop } from "./world.js";

import * as wire from "../protocol/wire.js";
import { loadBuffer } from "./buffer.js";
import { hostConsole, silentConsole } from "./console.js";
import { call, handles, serveForever, services, values } from "./line.js";
import "./locales.js";
import "./members.js";
import "./regexp.js";
import "./rejections.js";
import { api, draw, getRandomValues, randomUUID, release, structuredClone } from "./secrets.js";
import { defineModule, watch } from "./steps.js";
import { TextDecoder, TextEncoder } from "./text.js";

/**
 * @param {string} name
 * @param {unknown} value
 */
function defineGlobal(name, value) {
  Reflect.defineProperty(globalThis, name, { value, writable: true, configurable: true });
  return value;
}

defineGlobal("console", silentConsole);
defineGlobal("crypto", { getRandomValues, randomUUID });
defineGlobal("global", globalThis);
defineGlobal("structuredClone", structuredClone);
defineGlobal("TextDecoder", TextDecoder);
defineGlobal("TextEncoder", TextEncoder);
Reflect.defineProperty(globalThis, "Buffer", {
  get: () => defineGlobal("Buffer", loadBuffer()),
  set(value) {
    defineGlobal("Buffer", value);
  },
  configurable: true,
});
Math.random = native.random;

/** @type {Map<string, unknown>} */
const hostNames = new Map([["console", hostConsole]]);
for (const [method, print] of Object.entries(hostConsole))
  hostNames.set(`console.${method}`, print);

/** @type {Set<unknown>} */
const boundary = new Set([...hostNames.values(), ...Object.values(api)]);

/** @param {string} name */
function fromHost(name) {
  let value = hostNames.get(name);
  if (value === undefined) {
    value = call(wire.LOOK_UP, 0, [name]);
    if (handles.originOf(value) !== undefined) hostNames.set(name, value);
  }
  return value;
}

/** @type {import("../contract.js").Inside} */
const inside = {
  module: defineModule,
  watch,
  share: (id, value) => values.share(id, value),
  fromHost,
  release,
  api,
  draw,
  rehearse,
  stop: (file, line) => stop(LEAK_BY_BRANCH, { file, line }),
  isBoundary: (value) => boundary.has(value) || handles.originOf(value) !== undefined,
  here,
};
Reflect.defineProperty(globalThis, "$cleave", { value: inside });

native.main = (failure) => {
  if (failure !== undefined) {
    services[wire.STEP] = () => {
      throw failure;
    };
  }
  serveForever();
};
