// A ranked vote, counted in three ways.
import { secret, declassify } from "cleave";
const CANDIDATES = Object.freeze(["ada", "bob", "cy", "dee"]);
const ballots = [];
const voted = new Set();
export function cast(voter, ranking) {
  if (voted.has(voter)) throw new Error(`${voter} has voted`);
  if (!Array.isArray(ranking) || !ranking.every((c) => CANDIDATES.includes(c)))
    throw new TypeError("bad ballot");
  voted.add(voter);
  ballots.push(secret(ranking));
  return ballots.length;
}
function round(remaining) {
  const counts = Object.fromEntries(remaining.map((c) => [c, 0]));
  for (const ballot of ballots) {
    const choice = ballot.find((c) => remaining.includes(c));
    if (choice !== undefined) counts[choice] += 1;
  }
  return declassify(counts);
}
function runoff() {
  let remaining = [...CANDIDATES];
  for (let n = 1; ; n++) {
    const counts = round(remaining);
    const sorted = Object.entries(counts).sort(([, a], [, b]) => b - a);
    console.log(`round ${n}:`, counts);
    const total = sorted.reduce((s, [, c]) => s + c, 0);
    if (sorted[0][1] * 2 > total || remaining.length === 1) return sorted[0][0];
    remaining = remaining.filter((c) => c !== sorted.at(-1)[0]);
  }
}
function borda() {
  const score = new Map(CANDIDATES.map((c) => [c, 0]));
  ballots.forEach((b) => b.forEach((c, i) => score.set(c, score.get(c) + CANDIDATES.length - i)));
  return declassify(score);
}
function condorcet() {
  const wins = CANDIDATES.map(() => CANDIDATES.map(() => 0));
  for (const b of ballots)
    for (let i = 0; i < b.length; i++)
      for (let j = i + 1; j < b.length; j++)
        wins[CANDIDATES.indexOf(b[i])][CANDIDATES.indexOf(b[j])]++;
  const winner = CANDIDATES.find((_, i) =>
    CANDIDATES.every((_, j) => i === j || wins[i][j] > wins[j][i]),
  );
  return declassify(winner ?? null);
}
const turnout = () => ({ voters: [...voted].sort(), ballots: ballots.length });
const raw = "ada bob cy|bob cy|cy bob ada|ada|dee cy|bob ada|cy dee".split("|");
raw.forEach((r, i) => cast(`v${i}`, r.split(" ")));
for (const [who, r] of [
  ["v1", []],
  ["z", ["eve"]],
])
  try {
    cast(who, r);
  } catch (e) {
    console.log(String(e));
  }
console.log(runoff(), borda(), condorcet(), turnout());
