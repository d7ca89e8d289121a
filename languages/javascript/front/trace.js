// `front trace`: runs a script in this process, with a probe at the start of each of its functions.

/** @import * as ES from "estree" */
/** @import { Source } from "./source.js" */
/** @import { Probed, ProbedFile } from "./trace-observer.js" */

import Module, { createRequire, registerHooks } from "node:module";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { Graph } from "./graph.js";
import { nameDefinitions } from "./names.js";
import { isFunction } from "./syntax.js";
import { Observer } from "./trace-observer.js";

const API = path.join(import.meta.dirname, "../package/index.js");

/** How many calls of each function are looked at. After that its probe is one test. */
const BUDGET = 200;

/**
 * @param {string} script
 * @param {string} output
 * @param {string[]} words the script's arguments
 */
export function trace(script, output, words) {
  const { sources } = new Graph(script);
  /** @type {Probed[]} */
  const functions = [];
  const files = sources.map((source) => instrument(source, functions));
  const observer = new Observer(files, functions, output);
  observer.watch(createRequire(import.meta.url)(API));
  functions.forEach((_, id) => defineProbe(id, observer));
  substitute(files, sources);
  process.argv = [process.argv[0], path.resolve(script), ...words];
  // From a fresh stack, so that what it throws is uncaught and its ticks come in the usual order.
  setImmediate(() => Module.runMain());
}

/**
 * @param {number} id
 * @param {Observer} observer
 */
function defineProbe(id, observer) {
  const name = `$probe${id}`;
  let budget = BUDGET;
  /** @param {unknown[]} values */
  function probe(values) {
    observer.enter(id, values);
    if (--budget > 0) return;
    // V8 takes a new global for a constant, so optimized code drops even the test.
    Reflect.deleteProperty(globalThis, name);
    Object.defineProperty(globalThis, name, { value: false });
  }
  Object.defineProperty(globalThis, name, { value: probe, configurable: true });
}

/**
 * Makes Node load these texts in place of their files, and this toolchain's `cleave`.
 * @param {ProbedFile[]} files
 * @param {Source[]} sources
 */
function substitute(files, sources) {
  const ids = new Map(sources.map(({ file, id }) => [pathToFileURL(file).href, id]));
  registerHooks({
    resolve: (specifier, context, next) =>
      specifier === "cleave"
        ? { url: pathToFileURL(API).href, shortCircuit: true }
        : next(specifier, context),
    load(url, context, next) {
      const id = ids.get(url);
      if (id === undefined) return next(url, context);
      return { format: sources[id].format, source: files[id].text, shortCircuit: true };
    },
  });
}

/**
 * @param {Source} source
 * @param {Probed[]} functions gets those of this module
 * @returns {ProbedFile}
 */
function instrument(source, functions) {
  /** @type {[number, string][]} */
  const insertions = [];
  const own = [];
  for (const [node, name] of nameDefinitions(source)) {
    if (!isFunction(node)) continue;
    const parameters = node.params.flatMap(nameOfParameter);
    const id = functions.push({ name: `${source.path}:${name}`, parameters }) - 1;
    const probe = `$probe${id} && $probe${id}([${parameters}])`;
    if (node.body.type === "BlockStatement") {
      const directive = node.body.body.findLast((it) => "directive" in it);
      insertions.push([directive?.end ?? node.body.start + 1, `;${probe};`]);
    } else {
      const start = source.afterArrow(/** @type {ES.ArrowFunctionExpression} */ (node));
      insertions.push([start, `(${probe},`], [node.end, ")"]);
    }
    own.push({ id, node });
  }
  insertions.sort(([a], [b]) => a - b);
  let [text, copied] = ["", 0];
  for (const [offset, inserted] of insertions) {
    text += source.text.slice(copied, offset) + inserted;
    copied = offset;
  }
  /** @type {(offset: number) => number} */
  const shifted = (offset) =>
    insertions.reduce((sum, [at, inserted]) => (at < offset ? sum + inserted.length : sum), offset);
  const spans = own.map(({ id, node }) => ({
    id,
    start: shifted(node.start),
    end: shifted(node.end),
  }));
  return { file: source.file, path: source.path, text: text + source.text.slice(copied), spans };
}

/**
 * @param {ES.Pattern} parameter
 * @returns {string[]}
 */
function nameOfParameter(parameter) {
  if (parameter.type === "AssignmentPattern") return nameOfParameter(parameter.left);
  if (parameter.type === "RestElement") return nameOfParameter(parameter.argument);
  return parameter.type === "Identifier" ? [parameter.name] : [];
}
