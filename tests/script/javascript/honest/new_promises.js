// `Promise.withResolvers`, `Promise.try` and `Array.fromAsync`.
const { declassify, secret } = require("cleave");

const key = secret(Number("7"));

async function deferred(limit) {
  const { promise, resolve } = Promise.withResolvers();
  queueMicrotask(() => resolve(key * 2));
  const gate = Promise.withResolvers();
  gate.resolve(key + 1);
  const [double, next] = [await promise, await gate.promise];
  return declassify([double > limit ? "large" : "small", next % 2 ? "odd" : "even"]);
}

async function attempt(divisor) {
  const divide = (value) => {
    if (divisor === 0) throw new RangeError("no divisor");
    return value > 5 ? value / divisor : 0;
  };
  return declassify((await Promise.try(divide, key)) + 1);
}

async function* multiples() {
  for (let factor = 1; factor <= 3; factor++) yield factor * key;
}

async function gather() {
  const all = await Array.fromAsync(multiples(), async (it) => it + 1);
  return declassify(all.filter((it) => it > 10));
}

(async () => {
  console.log(await deferred(10), await attempt(2), await attempt(0).catch(String), await gather());
})();
