// Records who calls whom in a traced run, and which arguments are secrets.

import fs from "node:fs";
import { pathToFileURL } from "node:url";
import { types } from "node:util";

/**
 * @typedef {{ name: string, parameters: string[] }} Probed
 * @typedef {{ id: number, start: number, end: number }} Span
 * @typedef {{ file: string, path: string, text: string, spans: Span[] }} ProbedFile
 */

const SOURCES = ["secret", "random", "sealed", "provisioned"];

/** How many parts of one secret are remembered, so that a large one costs little. */
const MOST_PARTS = 1000;

const MOST_FRAMES = 32;

/**
 * Whether a value is unlikely to turn up by chance, so that it can be known again.
 * @param {unknown} value
 */
function isDistinctive(value) {
  if (typeof value === "string") return value.length >= 8;
  if (typeof value === "number" || typeof value === "bigint") {
    return String(value).replace(/\D|^[0.]+|0+$/g, "").length >= 6;
  }
  return false;
}

export class Observer {
  #objects = new WeakSet();
  #values = new Set();
  #written = new Set();

  /**
   * @param {ProbedFile[]} files
   * @param {Probed[]} functions
   * @param {string} output
   */
  constructor(files, functions, output) {
    this.files = new Map(
      files.flatMap((it) => [
        [it.file, it],
        [pathToFileURL(it.file).href, it],
      ]),
    );
    this.functions = functions;
    this.descriptor = fs.openSync(output, "a");
  }

  /** @param {Record<string, (...values: unknown[]) => unknown>} api */
  watch(api) {
    for (const name of [...SOURCES, "declassify"]) {
      const original = api[name];
      const verb = name === "declassify" ? "delete" : "add";
      api[name] = (...values) => {
        const result = original(...values);
        for (const part of partsOf(result)) {
          if (typeof part === "object" && part) this.#objects[verb](part);
          else if (isDistinctive(part)) this.#values[verb](part);
        }
        return result;
      };
    }
  }

  /**
   * @param {number} id
   * @param {unknown[]} values
   */
  enter(id, values) {
    const { name: callee, parameters } = this.functions[id];
    const secrets = parameters.filter((_, position) => {
      const value = values[position];
      return typeof value === "object" && value
        ? this.#objects.has(value)
        : this.#values.has(value);
    });
    const line = JSON.stringify({ caller: this.#caller(), callee, secrets });
    if (this.#written.has(line)) return;
    this.#written.add(line);
    fs.writeSync(this.descriptor, `${line}\n`);
  }

  #caller() {
    const [callee, caller] = callSites().flatMap((site) => {
      const file = this.files.get(site.getFileName() ?? "");
      return file && !site.isAsync() ? { file, offset: site.getPosition() } : [];
    });
    // A callback from the event loop is put down to its own module.
    if (!caller) return `${callee?.file.path}:`;
    const span = caller.file.spans.findLast(
      (it) => it.start <= caller.offset && caller.offset < it.end,
    );
    return span ? this.functions[span.id].name : `${caller.file.path}:`;
  }
}

function callSites() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Error.prepareStackTrace = (_, sites) => sites;
  Error.stackTraceLimit = MOST_FRAMES;
  const sites = /** @type {NodeJS.CallSite[]} */ (/** @type {unknown} */ (new Error().stack));
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  return sites;
}

/** @param {unknown} value */
function partsOf(value) {
  const parts = new Set([value]);
  for (const part of parts) {
    if (typeof part !== "object" || !part || ArrayBuffer.isView(part)) continue;
    const isCollection = Array.isArray(part) || types.isMap(part) || types.isSet(part);
    for (const inner of isCollection ? part.values() : Object.values(part)) {
      if (parts.size >= MOST_PARTS) return parts;
      parts.add(inner);
    }
  }
  return parts;
}
