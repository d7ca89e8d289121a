// `front build`: describes a script to the core, and emits what the core plans.

/** @import { Root } from "./libraries.js" */
/** @import { Program } from "./program.js" */
/** @import { Plan } from "./types.js" */

import fs from "node:fs";
import path from "node:path";
import readline from "node:readline";
import { MUTATORS } from "../rehearsal/mutators.js";
import { assemble } from "../runtime/assemble.js";
import { bundleLinks, bundleRehearsal } from "./bundle.js";
import { emitHost } from "./emit-host.js";
import { RehearsalModule } from "./emit-rehearsal.js";
import { WorldModule } from "./emit-world.js";
import { Graph } from "./graph.js";
import { Layout } from "./layout.js";
import { lower } from "./lower-units.js";
import { manifestOf, ScriptError } from "./source.js";

const COPIERS = `concat difference drop entries filter flat flatMap intersection keys map slice
  symmetricDifference take toArray toReversed toSorted union values`.split(/\s+/);

/** @param {string} script */
export async function build(script) {
  let program;
  try {
    program = lower(new Graph(script));
  } catch (error) {
    if (!(error instanceof RangeError || error instanceof ScriptError)) throw error;
    const message = "one of its modules has an expression that nests too deeply; split it up";
    const report =
      error instanceof ScriptError
        ? error.report
        : { message, file: path.basename(script), line: 1 };
    console.log(JSON.stringify({ program: null, dependencies: [], errors: [report] }));
    return;
  }
  const manifests = program.graph.sources.flatMap((it) => manifestOf(it.file) ?? []);
  const read = await program.libraries.survey();
  const dependencies = [...new Set([...manifests, ...read])].filter(fs.existsSync).sort();
  console.log(JSON.stringify({ program: describe(program), dependencies, errors: [] }));
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const { plan, folder, bundle } = JSON.parse(line);
    const emitted = await emit(program, plan);
    try {
      assemble({ ...emitted, folder, bundle });
    } catch (error) {
      console.error(`cleave: error: ${/** @type {Error} */ (error).message}`);
      process.exitCode = 1;
    }
    break;
  }
  process.stdin.destroy();
}

/** @param {Program} program */
const exportsOf = ({ graph, exports }) =>
  graph.sources.map((source) => Object.fromEntries(exports.get(source) ?? []));

/** @param {Program} program */
function describe(program) {
  const exports = exportsOf(program);
  return {
    files: program.graph.sources.map(({ id, path }) => ({ path, exports: exports[id] })),
    variables: program.variables.map(({ name, scope }) => ({ name, scope })),
    functions: program.functions,
    units: program.units.map(({ source, kind, body }) => ({ file: source.id, kind, body })),
    nodes: program.nodes,
    libraries: program.libraries.roles,
    mutators: [...MUTATORS],
    copiers: COPIERS,
  };
}

/**
 * @param {Program} program
 * @param {Plan} plan
 */
async function emit(program, plan) {
  const { folder, sources } = program.graph;
  const layout = new Layout(program, plan);
  /** @type {Map<string, Root>} */
  const libraries = new Map();
  const secretModules = sources.map((it) => new WorldModule(layout, it, libraries).emit());
  const publicModules = sources.map((it) => new RehearsalModule(layout, it, libraries).emit());
  const [links, rehearsal] = await Promise.all([
    bundleLinks(libraries, exportsOf(program), program.graph),
    bundleRehearsal(
      sources.map((it) => it.path),
      folder,
    ),
  ]);
  return {
    files: sources.map((it) => ({
      path: it.path,
      format: it.format,
      host: emitHost(layout, it),
      lines: it.lines,
    })),
    secretWorld: { scripts: [links], modules: secretModules },
    publicWorld: { scripts: [rehearsal, links], modules: publicModules },
    members: plan.members,
  };
}
