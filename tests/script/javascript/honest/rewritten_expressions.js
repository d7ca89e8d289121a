// Values that might be secret and are not, so that each rewritten expression must be exact.
const { secret } = require("cleave");

const key = secret(1);
const maybe = (value, isSecret) => (isSecret ? key : value);

function operators(flag) {
  let [n, big, text] = [maybe(5, flag), maybe(7n, flag), maybe("3", flag)];
  console.log(n++ + ++n, big--, --big, text++, text, -n, +"2" + n, ~n, !n, typeof big, void n);
  console.log(n == "7", n != null, n === 7, (n, big), n ** 2 % 5, n >>> 1, `${n}\t${[n, [big]]}`);
  const list = maybe([1, , 3], flag);
  console.log(1 in list, list instanceof Array, delete list[0], list.length, [...list, ..."ab"]);
  let empty = maybe(null, flag);
  empty ??= 0;
  empty ||= 4;
  empty &&= empty + 1;
  console.log(empty, maybe(0, flag) ?? 1, maybe(0, flag) || 2, maybe("", flag) && 3);
}

function members(flag) {
  const order = [];
  const note = (value) => (order.push(value), value);
  const object = maybe(
    {
      count: 1,
      inner: { twice: (x) => 2 * x },
      self() {
        return this.count;
      },
    },
    flag,
  );
  object[note("count")] += note(object.count++);
  object.missing ??= note("filled");
  object.count ||= note("never");
  console.log(
    order,
    object.count,
    object.self(),
    object?.inner.twice?.(4),
    object.absent?.a.b(note(0)),
  );
  console.log(object.absent?.(), delete object?.missing, { ...object.inner, [object.count]: 1 }[2]);
  Object.freeze(object).count = 9;
  console.log(
    object.count,
    new (maybe(Map, flag))([[1, 2]]).get(1),
    String.raw`a\n${object.count}`,
  );
  try {
    object.absent.field;
  } catch (error) {
    console.log(error instanceof TypeError);
  }
}

function calls(flag) {
  const sum = maybe(function (...values) {
    return values.reduce((a, b) => a + b, this?.start ?? 0);
  }, flag);
  const values = maybe([1, 2, 3], flag);
  console.log(
    sum(...values, 4),
    sum.call({ start: 10 }, 1),
    sum.apply({}, values),
    sum.bind({}, 5)(6),
  );
  console.log(
    values.map(String),
    values.filter(Boolean),
    values.findLast((x) => x < 3),
    Math.max(...values),
  );
  console.log(
    "a-b".replace(/[ab]/g, (x) => x + values[0]),
    JSON.stringify(values, (_, x) => x),
  );
}

operators(false);
members(false);
calls(false);
