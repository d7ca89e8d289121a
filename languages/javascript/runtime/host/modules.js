// Runs the host's texts under the names of the original files.

import Module from "node:module";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { files, folder } from "./script.js";

/** These have no documented counterparts before Node 22, but all that hooks `require` uses them. */
const loader = /** @type {any} */ (Module);

/**
 * The script's own module, whose source need not exist.
 * @param {string} request as given to `require`
 * @param {string} parent the file that asks
 */
function findRequired(request, parent) {
  if (!/^(\.\.?(\/|$)|\/)/.test(request)) return undefined;
  const base = path.resolve(path.dirname(parent), request);
  const isFolder = /(^|\/)\.{0,2}$/.test(request);
  const candidates = [...(isFolder ? [] : [base, `${base}.js`]), path.join(base, "index.js")];
  return candidates.find((name) => files.some(({ absolute }) => absolute === name));
}

/** @param {object} api */
function hookRequire(api) {
  const apiName = path.join(folder, "cleave.js");
  loader._cache[apiName] = Object.assign(new Module(apiName), { exports: api, loaded: true });

  const resolve = loader._resolveFilename;
  loader._resolveFilename = (
    /** @type {string} */ request,
    /** @type {Module | undefined} */ parent,
    /** @type {unknown[]} */ ...rest
  ) => {
    if (request === "cleave") return apiName;
    const own = findRequired(request, parent?.filename ?? __filename);
    return own ?? resolve.call(Module, request, parent, ...rest);
  };

  const load = loader._extensions[".js"];
  loader._extensions[".js"] = (/** @type {any} */ module, /** @type {string} */ name) => {
    const file = files.find(({ absolute }) => absolute === name);
    if (!file) return load(module, name);
    if (file.format === "module") {
      throw new Error(`a partitioned script cannot require the ES module ${file.path}; import it`);
    }
    return module._compile(file.host, name);
  };
}

/** @param {object} api what the package `cleave` exports */
export function runScript(api) {
  const [script] = files;
  process.argv[1] = script.absolute;
  hookRequire(api);
  // Hooks for `import` cost a thread, so a script that cannot need them does without.
  if (files.some(({ format, host }) => format === "module" || /\bimport\s*\(/.test(host))) {
    const data = { files, names: Object.keys(api) };
    Module.register(pathToFileURL(path.join(folder, "hooks.mjs")), { data });
  }
  if (script.format === "commonjs") {
    loader._load(script.absolute, null, true);
    return;
  }
  // As Node does when a top-level `await` is left waiting.
  const UNSETTLED = 13;
  const onExit = () => void (process.exitCode ??= UNSETTLED);
  process.mainModule = undefined;
  process.once("beforeExit", onExit);
  import(pathToFileURL(script.absolute).href).finally(() => process.off("beforeExit", onExit));
}
