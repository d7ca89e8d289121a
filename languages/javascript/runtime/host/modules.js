// Runs the host's texts as if they were the original files, which need not exist.

import Module, { registerHooks } from "node:module";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { files, folder } from "./script.js";

const byPath = new Map(files.map((file) => [file.absolute, file]));

/** @param {string} url */
const fileAt = (url) => (url.startsWith("file:") ? byPath.get(fileURLToPath(url)) : undefined);

/**
 * The URL of the script's own module that `require` would find, if it would find one.
 * @param {string} request
 * @param {string} parent a URL
 */
function findRequired(request, parent) {
  const base = path.resolve(fileURLToPath(new URL(".", parent)), request);
  const isFolder = /(^|\/)\.{0,2}$/.test(request);
  const candidates = [...(isFolder ? [] : [base, `${base}.js`]), path.join(base, "index.js")];
  const found = candidates.find((name) => byPath.has(name));
  return found && pathToFileURL(found).href;
}

/** @param {object} api what the package `cleave` exports */
export function runScript(api) {
  const apiUrl = pathToFileURL(path.join(folder, "cleave.js")).href;
  // Node finds the names that `import` can take by looking for assignments.
  const names = Object.keys(api).map((name) => `exports.${name} = $cleave.api.${name};`);
  const apiFile = { format: "commonjs", host: names.join("\n") };

  registerHooks({
    resolve(specifier, context, next) {
      if (specifier === "cleave") return { url: apiUrl, shortCircuit: true };
      const { conditions, parentURL = apiUrl } = context;
      if (/^(\.\.?(\/|$)|\/|file:)/.test(specifier) && parentURL.startsWith("file:")) {
        const url = conditions.includes("require")
          ? findRequired(specifier, parentURL)
          : new URL(specifier, parentURL).href;
        const file = url && fileAt(url);
        if (file) return { url, format: file.format, shortCircuit: true };
      }
      return next(specifier, context);
    },
    load(url, context, next) {
      const file = url === apiUrl ? apiFile : fileAt(url);
      if (!file) return next(url, context);
      return { format: file.format, source: file.host, shortCircuit: true };
    },
  });

  process.env.CLEAVE_PARTITIONED = process.argv[1] = files[0].absolute;
  process.mainModule = undefined;
  Module.runMain(files[0].absolute);
}
