const { secret, declassify } = require("cleave");

const salaries = secret(Object.fromEntries(["ann", "Bob", "cy"].map((it) => [it, it.length * 40])));
const staff = [{ name: "ann" }, { name: "Bob" }, { name: "cy" }];

function top(count) {
  const paid = staff.map((it) => ({ ...it, pay: salaries[it.name] })).sort((a, b) => b.pay - a.pay);
  return declassify(paid.slice(0, count).map(({ name }) => name));
}

function hire(name, pay) {
  if (staff.some((it) => it.name === name)) throw new Error(`${name} is hired`);
  staff.push({ name });
  salaries[name] = secret(pay);
  return staff.map((it) => it.name);
}

console.log(top(2), hire("dee", 500), top(1));
