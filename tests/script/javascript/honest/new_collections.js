// Iterator helpers, the methods of sets, grouping, and `getOrInsert`.
const { declassify, secret } = require("cleave");

const salaries = secret(["30", "55", "70", "20"].map(Number));
const staff = ["ann", "bob", "cy", "di"].map((name, at) => ({ name, team: at % 2, pay: salaries[at] }));

function iterate(limit) {
  const high = salaries.values().filter((it) => it > limit).map((it) => it * 2).toArray();
  const raised = Iterator.from([1, 2, 3]).drop(1).map((it) => it * salaries[0]).toArray();
  let count = 0;
  for (const _ of [25, 35, 45].values().filter((it) => it > salaries[0])) count++;
  const rest = [10, 40, 50].values();
  const found = rest.find((it) => it > salaries[0]);
  const names = staff.values().flatMap((it) => [it.name, it.team]).take(3).toArray();
  console.log(raised.length, names);
  return declassify([high, raised, count, found, [...rest], staff.values().reduce((sum, it) => sum + it.pay, 0)]);
}

function sets(guesses) {
  const known = new Set(salaries);
  console.log(guesses.union(new Set([1])), guesses.isSupersetOf(new Set([30])));
  return declassify([known.intersection(guesses), guesses.difference(known), known.isDisjointFrom(guesses)]);
}

function group() {
  const teams = Object.groupBy(staff, (it) => `team ${it.team}`);
  const bands = Map.groupBy(staff, (it) => it.pay > 50);
  console.log(Object.keys(teams), teams["team 1"].length);
  return declassify([teams["team 0"][1].pay, bands.get(true).map((it) => it.name)]);
}

const byTeam = new Map();
const byPay = new Map();
function insert() {
  for (const { team, pay } of staff) {
    byTeam.getOrInsert(team, []).push(pay);
    byPay.getOrInsertComputed(pay > 50, () => ({ count: 0 })).count++;
  }
  const first = new Map().getOrInsertComputed("ann", () => salaries[0]);
  console.log([...byTeam.keys()]);
  return declassify([byTeam, byPay, first > 10 ? "much" : "little"]);
}

console.log(iterate(50), sets(new Set([30, 31])), group(), insert());
