// Bundles libraries for the enclave, and finds out which cannot go there.

/** @import { BuildFailure, BuildOptions, Plugin } from "esbuild" */
/** @import { Graph } from "./graph.js" */
/** @import { Root } from "./libraries.js" */

import { isBuiltin } from "node:module";
import path from "node:path";
import { modules } from "../runtime/libraries.js";
import { loadEsbuild } from "./tools.js";

const ENTRY = "cleave-library:";

/**
 * Minified, since otherwise the paths of this machine would be measured.
 * @satisfies {BuildOptions}
 */
const OPTIONS = {
  bundle: true,
  write: false,
  minify: true,
  keepNames: true,
  format: "iife",
  platform: "node",
  target: "node26",
  conditions: ["module-sync"],
  legalComments: "none",
  logLevel: "silent",
  define: { "process.env.NODE_ENV": "undefined", "import.meta.main": "false" },
};

/**
 * By itself, and not as for Node, or what it uses would import the very module that it stands in for.
 * @param {string} name
 */
async function bundleShim(name) {
  const entryPoints = [/** @type {string} */ (modules[name].shim)];
  const { outputFiles } = await loadEsbuild().build({
    ...OPTIONS,
    entryPoints,
    format: "esm",
    platform: "browser",
  });
  return outputFiles[0].text;
}

/**
 * @param {Root[]} roots
 * @param {(because: string) => void} refuse
 * @returns {Plugin}
 */
function resolver(roots, refuse) {
  let hasRefused = false;
  return {
    name: "cleave",
    setup(bundler) {
      bundler.onResolve({ filter: new RegExp(`^${ENTRY}`) }, (it) => ({
        // With this ending, a default import of CommonJS means what it does to Node.
        path: `${it.path.slice(ENTRY.length)}.mjs`,
        namespace: "library",
      }));
      bundler.onLoad({ filter: /./, namespace: "library" }, (it) => {
        const root = roots[parseInt(it.path)];
        const specifier = JSON.stringify(root.specifier);
        const contents = root.isRequire
          ? `export default require(${specifier});`
          : `import * as all from ${specifier}; export default all;`;
        return { contents, resolveDir: path.dirname(root.source.file) };
      });
      bundler.onLoad({ filter: /./, namespace: "shim" }, async (it) => ({
        contents: await bundleShim(it.path),
      }));
      bundler.onResolve({ filter: /./ }, ({ path: specifier }) => {
        // Nothing more is read, which keeps a large framework cheap.
        if (hasRefused) return { external: true };
        const bare = specifier.replace(/^node:/, "");
        const isNative = specifier.endsWith(".node");
        if (!isNative && !isBuiltin(specifier) && specifier !== "cleave") return undefined;

        if (modules[bare]?.shim) return { path: bare, namespace: "shim" };
        hasRefused = true;
        refuse(isNative ? "it has native code" : `it imports "${bare}", which the enclave lacks`);
        return { external: true };
      });
    },
  };
}

/**
 * @param {Root[]} roots
 * @param {string} contents
 * @param {string} folder
 * @param {(because: string) => void} refuse
 */
function run(roots, contents, folder, refuse) {
  /** @type {BuildOptions & { write: false, metafile: true }} */
  const options = {
    ...OPTIONS,
    stdin: { contents, resolveDir: import.meta.dirname },
    absWorkingDir: folder,
    metafile: true,
    plugins: [resolver(roots, refuse)],
  };
  return loadEsbuild().build(options);
}

/** @param {number} position */
const load = (position) => `require("${ENTRY}${position}").default`;

/**
 * Why the enclave cannot have a package, if it cannot, and the files that say so.
 * @param {Root} root
 * @param {string} folder
 */
export async function examine(root, folder) {
  /** @type {string | undefined} */
  let because;
  try {
    const { metafile } = await run([root], load(0), folder, (reason) => (because = reason));
    const files = Object.keys(metafile.inputs).filter(
      (it) => !/^(library:|shim:|<stdin>)/.test(it),
    );
    return { because, inputs: because ? [] : files.map((it) => path.resolve(folder, it)) };
  } catch (error) {
    const [first] = /** @type {BuildFailure} */ (error).errors ?? [];
    if (!first) throw error;
    const isAbsent = first.text === `Could not resolve "${root.specifier}"`;
    because ??= isAbsent ? "it is not installed" : `it cannot be bundled: ${first.text}`;
    return { because, inputs: [] };
  }
}

/**
 * A script that defines `$links`. Each library is loaded when it is first used.
 * @param {Map<string, Root>} libraries by the first part of their names
 * @param {Record<string, number>[]} exports for each file, the variables that it exports
 * @param {Graph} graph
 */
export async function bundleLinks(libraries, exports, { folder, imports }) {
  const roots = [...libraries.values()];
  const loaders = [...libraries].map(([name, root], position) => {
    const whole = root.kind === "built-in" ? ".default" : "";
    return `${JSON.stringify(name)}: () => ${load(position)}${whole}`;
  });
  // Node gives this mark to an ES module that is required, if it has a default export.
  const marked = [...imports.values()].flatMap(({ isRequire, target }) => {
    const names = isRequire && target?.format === "module" ? exports[target.id] : {};
    return target && "default" in names && !("__esModule" in names) ? target.id : [];
  });
  const contents = `import { install } from "./inside/links.js";
    install({${loaders}}, ${JSON.stringify(exports)}, [${marked}]);`;
  const { outputFiles } = await run(roots, contents, folder, (because) => {
    throw new Error(`a library cannot be bundled: ${because}`);
  });
  return outputFiles[0].text;
}

/**
 * A script that defines `$rehearsal`.
 * @param {string[]} paths those of the user's files
 * @param {string} folder
 */
export async function bundleRehearsal(paths, folder) {
  const contents = `import { install } from "../rehearsal/index.js"; install(${JSON.stringify(paths)});`;
  const { outputFiles } = await run([], contents, folder, () => {});
  return `"use strict";${outputFiles[0].text}`;
}
