// A store whose keys are public and whose values are secret.
const { secret, declassify } = require("cleave");

const store = new Map();

function put(name, value) {
  store.set(name, secret(value));
  return store.size;
}

function total(names) {
  let sum = 0;
  for (const name of new Set(names)) if (store.has(name)) sum += store.get(name);
  return declassify(sum);
}

const names = () => [...store.keys()];

console.log(put("a", 4), put("b", 5), put("a", 6), total(["a", "b", "a", "z"]), names());
