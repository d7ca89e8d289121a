// A cache of secrets, behind a function that wraps another.
const { secret, declassify } = require("cleave");
const memoize = (f) => {
  const cache = new Map();
  return (x) => {
    if (!cache.has(x)) cache.set(x, f(x));
    return cache.get(x);
  };
};
const k = secret(3);
const slow = memoize((x) => {
  console.log("computing", x);
  return x * k;
});
const show = (x) => console.log(declassify(slow(x)));
show(1);
show(2);
show(1);
