// Runs the host's texts as if they were the original files. ../imports.js has prepared them.

import Module from "node:module";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { API_MODULE, findImported, findRequired, isPath, standInFor } from "./resolve.js";
import { files, folder } from "./script.js";

/** These have no documented counterparts before Node 22, but all that hooks `require` uses them. */
const loader = /** @type {any} */ (Module);

const paths = files.map(({ absolute }) => absolute);

/** @param {number} file */
const standIn = (file) => path.join(folder, standInFor(files, file));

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
    const own = findRequired(paths, request, parent?.filename ?? __filename);
    if (own < 0) return resolve.call(Module, request, parent, ...rest);
    return files[own].format === "module" ? standIn(own) : paths[own];
  };

  const load = loader._extensions[".js"];
  loader._extensions[".js"] = (/** @type {any} */ module, /** @type {string} */ name) => {
    const file = files[paths.indexOf(name)];
    return file?.format === "commonjs" ? module._compile(file.host, name) : load(module, name);
  };
}

/** @param {object} api what the package `cleave` exports */
export function runScript(api) {
  process.env.CLEAVE_PARTITIONED = process.argv[1] = paths[0];
  hookRequire(api);
  if (files[0].format === "commonjs") {
    loader._load(paths[0], null, true);
  } else {
    process.mainModule = undefined;
    Module.runMain(standIn(0));
  }
}

/** @type {import("../contract.js").Host["locate"]} */
export function locate(file, meta) {
  const { resolve } = meta;
  const url = pathToFileURL(paths[file]).href;
  Object.assign(meta, { url, filename: paths[file], dirname: path.dirname(paths[file]) });
  meta.resolve = (specifier) =>
    isPath(specifier) ? new URL(specifier, url).href : resolve(specifier);
}

/** @type {import("../contract.js").Host["importer"]} */
export function importer(file) {
  // Code that is compiled under a file's name imports as that file would.
  const module = new loader(paths[file]);
  module._compile("module.exports = (it, options) => import(it, options);", paths[file]);
  return async (specifier, options) => {
    const own = findImported(paths, `${specifier}`, paths[file]);
    const ours = specifier === "cleave" ? path.join(folder, API_MODULE) : own >= 0 && standIn(own);
    return module.exports(ours ? pathToFileURL(ours).href : specifier, options);
  };
}
