// Where bad input meets rewritten code, both worlds throw the same error, or both throw none.
const { secret, declassify } = require("cleave");

const key = secret(1);
const maybe = (value, isSecret) => (isSecret ? key : value);

const uses = {
  read: (x) => x.a,
  call: (x) => x.method(),
  construct: (x) => new x(),
  fields: ({ a }) => a,
  elements: ([a]) => a,
  spread: (x) => Math.max(...x),
  write: (x) => (x.a = 1),
  update: (x) => (x.a += 1),
  has: (x) => "a" in x,
};

function use(name, value, isSecret) {
  return declassify(uses[name](maybe(value, isSecret)));
}

for (const name of Object.keys(uses)) {
  const outcomes = [undefined, null, 5, "text", {}, Object.freeze([1])].map((value) => {
    try {
      return use(name, value, false);
    } catch (error) {
      return error.name;
    }
  });
  console.log(name, outcomes);
}
