// The hooks through which `import` finds the host's texts. Node runs them on a thread of their own.

import { pathToFileURL } from "node:url";

const API = "cleave:api";

/** @type {Map<string, string>} */
const sources = new Map();
/** @type {Map<string, "commonjs" | "module">} */
const formats = new Map();

/** @param {{ files: import("./script.js").ScriptFile[], names: string[] }} data */
export function initialize({ files, names }) {
  sources.set(API, `export const { ${names} } = $cleave.api; export default $cleave.api;`);
  files.forEach(({ absolute, format, host }, index) => {
    const url = pathToFileURL(absolute).href;
    // `require` must load such a module, once. The text is there for Node to find its exports in.
    const redirection = `module.exports = $cleave.require(${index}, ${JSON.stringify(absolute)}); return;`;
    sources.set(url, format === "module" ? host : `${redirection} ${host.replace(/^#!/, "//")}`);
    formats.set(url, format);
  });
}

/** @type {import("node:module").ResolveHook} */
export function resolve(specifier, context, next) {
  if (specifier === "cleave") return { url: API, shortCircuit: true };
  const isPath = /^(\.{0,2}\/|file:)/.test(specifier) && context.parentURL?.startsWith("file:");
  const url = isPath ? new URL(specifier, context.parentURL).href : "";
  return sources.has(url) ? { url, shortCircuit: true } : next(specifier, context);
}

/** @type {import("node:module").LoadHook} */
export function load(url, context, next) {
  const source = sources.get(url);
  if (source === undefined) return next(url, context);
  return { format: formats.get(url) ?? "module", source, shortCircuit: true };
}
