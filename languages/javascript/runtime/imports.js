// Makes `import` find the host's texts. Node's hooks for that need a thread, which would double the
// time to start. So ES modules are real files in the built folder, with their imports rewritten.

import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { createRequire, isBuiltin } from "node:module";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { parse } from "acorn";
import plainApi from "../package/plain.js";
import { API_MODULE, findImported, findRequired, isPath, standInFor } from "./host/resolve.js";

/** @typedef {import("./contract.js").SourceFile} SourceFile */

const HASHBANG = /^#!.*/;

/**
 * Returns the texts of the CommonJS modules, which `require` runs, and the files that `import` loads.
 * @param {SourceFile[]} files
 * @param {string} root the script's folder
 */
export function rewriteImports(files, root) {
  const paths = files.map((file) => path.resolve(root, file.path));
  const names = Object.keys(plainApi);
  const api = `export const { ${names} } = $cleave.api;\nexport default $cleave.api;\n`;
  const standIns = new Map([[API_MODULE, api]]);

  /**
   * @param {string} specifier
   * @param {string} parent
   */
  function fromFolder(specifier, parent) {
    if (specifier === "cleave") return `./${API_MODULE}`;
    const url = isPath(specifier)
      ? new URL(specifier, pathToFileURL(parent))
      : locateUnusualPackage(specifier, parent, paths[0]);
    if (url?.protocol !== "file:") return url?.href ?? specifier;
    const own = findImported(paths, url.href, parent);
    if (own >= 0) return `./${standInFor(files, own)}`;
    return `../${path.relative(pathToFileURL(root).pathname, url.pathname)}${url.search}`;
  }

  const texts = files.map((file, index) => {
    const text = rewrite(file, index, (specifier) => fromFolder(specifier, paths[index]));
    const name = standInFor(files, index);
    if (file.format === "module") {
      const prologue = `$cleave.locate(${index}, import.meta);`;
      standIns.set(name, `${prologue}${text}\n//# sourceURL=${encodeURI(file.path)}\n`);
      return "";
    }
    // This text never runs. Node reads the names of the exports from it, and from what it requires.
    const exporter = text.replace(/require\((["'])(.*?)\1\)/g, (call, _, request) => {
      const own = findRequired(paths, request, paths[index]);
      return own < 0 ? call : `require("./${standInFor(files, own)}")`;
    });
    const self = JSON.stringify(`./${path.basename(file.path)}`);
    standIns.set(name, `module.exports = $cleave.require(${index}, ${self}); return;\n${exporter}`);
    return text;
  });
  return { texts, standIns };
}

/**
 * @param {SourceFile} file
 * @param {number} index
 * @param {(specifier: string) => string} redirect
 */
function rewrite({ host, format }, index, redirect) {
  const text = host.replace(HASHBANG, "");
  if (format === "commonjs" && !text.includes("import")) return text;
  const sourceType = format === "module" ? "module" : "commonjs";
  /** @type {[number, number, string][]} */
  const edits = [];
  /** @param {any} node */
  const visit = (node) => {
    if (typeof node !== "object" || node === null) return;
    if (node.type === "ImportExpression") {
      edits.push([node.start, node.start + "import".length, `$cleave.importer(${index})`]);
    } else if (node.type?.endsWith?.("Declaration") && node.source) {
      edits.push([node.source.start, node.source.end, JSON.stringify(redirect(node.source.value))]);
    }
    Object.values(node).forEach(visit);
  };
  visit(parse(text, { ecmaVersion: "latest", sourceType }));
  return edits
    .sort(([one], [other]) => other - one)
    .reduce((rest, [start, end, edit]) => rest.slice(0, start) + edit + rest.slice(end), text);
}

/**
 * Finds a package that the built folder would not: one in a nearer `node_modules`, a name with "#",
 * or the project's own. The others are left for Node to find when the script runs.
 * @param {string} specifier
 * @param {string} parent
 * @param {string} script
 */
function locateUnusualPackage(specifier, parent, script) {
  if (isBuiltin(specifier) || /^\w+:/.test(specifier)) return undefined;
  const name = specifier.split("/", specifier.startsWith("@") ? 2 : 1).join("/");
  /** @param {string} file */
  const homeFrom = (file) =>
    createRequire(file)
      .resolve.paths(specifier)
      ?.find((folder) => fs.existsSync(path.join(folder, name)));
  const home = homeFrom(parent);
  if (home && home === homeFrom(script)) return undefined;
  const { status, stdout } = spawnSync(process.execPath, [
    "--experimental-import-meta-resolve",
    "--input-type=module",
    "--eval=console.log(await import.meta.resolve(...process.argv.slice(1)))",
    "--",
    specifier,
    pathToFileURL(parent).href,
  ]);
  return status === 0 ? new URL(`${stdout}`.trim()) : undefined;
}
