// Ranks the pages of a graph. The ranks stay secret, and only the best few leave.

import { readFileSync } from "node:fs";
import { secret, declassify } from "cleave";

const DAMPING = 0.85;
const TOLERANCE = 1e-10;

/** Each line is a link: two page numbers. */
function loadGraph(file) {
  const lines = readFileSync(file, "utf8").trim().split(/\r?\n/);
  const links = lines.map((line) => line.trim().split(/\s+/).map(Number));
  return {
    pages: links.reduce((most, link) => Math.max(most, ...link), 0) + 1,
    sources: Uint32Array.from(links, ([source]) => source),
    targets: Uint32Array.from(links, ([, target]) => target),
  };
}

/** One round: each page shares its rank among those that it links to, or among all. */
function spread(ranks, { pages, sources, targets }, degrees) {
  let stranded = 0;
  for (let page = 0; page < pages; page++) if (degrees[page] === 0) stranded += ranks[page];
  const next = new Float64Array(pages).fill((1 - DAMPING + DAMPING * stranded) / pages);
  for (let link = 0; link < sources.length; link++) {
    next[targets[link]] += (DAMPING * ranks[sources[link]]) / degrees[sources[link]];
  }
  return next;
}

function bestPages(graph, count) {
  const degrees = new Uint32Array(graph.pages);
  for (const source of graph.sources) degrees[source]++;
  let ranks = secret(new Float64Array(graph.pages).fill(1 / graph.pages));
  for (let change = Infinity; change > TOLERANCE;) {
    const next = spread(ranks, graph, degrees);
    change = next.reduce((sum, rank, page) => sum + Math.abs(rank - ranks[page]), 0);
    ranks = next;
  }
  const ranked = Array.from(ranks, (rank, page) => ({ page, rank }));
  return declassify(ranked.sort((a, b) => b.rank - a.rank).slice(0, count));
}

for (const { page, rank } of bestPages(loadGraph(process.argv[2]), 5)) {
  console.log(`page ${page}: ${rank.toFixed(8)}`);
}
