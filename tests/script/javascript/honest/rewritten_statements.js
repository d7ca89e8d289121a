// Values that might be secret and are not, so that each rewritten statement must be exact.
const { secret } = require("cleave");

const key = secret(1);
const maybe = (value, isSecret) => (isSecret ? key : value);

function patterns(flag) {
  const source = maybe({ a: 1, list: [2, 3, 4, 5], name: "a" }, flag);
  const {
    name,
    [name]: named,
    list: [, second, ...others],
    none: { deep = named } = {},
    ...rest
  } = source;
  const target = {};
  const whole = ({
    a: target.a,
    list: [target.first = 0],
  } = source);
  console.log(named, second, others, deep, rest, target, whole === source);
  const area = ({ a }, b = a + 1, [c] = [b * 2]) => ({ a, b, c });
  console.log(area(source), area(source, 5, source.list));
  for (var [index, value] of source.list.entries()) if (value > 3) break;
  for ([target.x, target.y] of maybe([[1, 2]], flag));
  for (target.last in source);
  console.log(index, value, target);
}

function control(flag) {
  const seen = [];
  block: {
    if (maybe(true, flag)) break block;
    seen.push("never");
  }
  first: second: for (let i = 0; i < maybe(4, flag); i++) {
    try {
      switch (maybe(i, flag)) {
        case maybe(0, flag):
          continue first;
        case 1:
          seen.push("one");
        // falls through
        case 2:
          throw maybe({ code: i }, flag);
        default:
          break second;
      }
    } catch ({ code }) {
      seen.push(code);
    } finally {
      seen.push(() => i);
    }
  }
  console.log(seen.map((it) => (typeof it === "function" ? it() : it)).join(), hoisted());
  function hoisted() {
    "use strict";
    return maybe(this === undefined, flag);
  }
}

function classes(flag) {
  class Base {
    static #made = maybe(0, flag);
    static {
      this.label = "base";
    }
    get size() {
      return maybe(2, flag);
    }
    static count() {
      return ++Base.#made;
    }
  }
  class Derived extends Base {
    #items = maybe([1], flag);
    #twice(x) {
      return 2 * x;
    }
    *[Symbol.iterator]() {
      yield* this.#items;
      yield this.#twice(super.size);
    }
    has(other) {
      return #items in other;
    }
  }
  const made = new Derived();
  console.log([...made], made.has(made), Base.count(), Derived.count(), Base.label);
}

patterns(false);
control(false);
classes(false);
