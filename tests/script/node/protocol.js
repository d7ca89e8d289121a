// Calls, handles, exceptions and changes to arguments.

/* global $cleave, Counter, fail, secret, declassify, folder */

const assert = require("node:assert/strict");
const { EventEmitter } = require("node:events");
const { test } = require("node:test");
const { trusted, Point, Refusal, settings, main } = globalThis.harness;

const HostCounter = trusted(() => Counter)();

test("the script runs under its own name", () => {
  assert.equal(require.main, main);
  assert.match(process.argv[1], /\/app\.js$/);
  assert.equal(trusted(() => $cleave.fromHost("__filename"))(), process.argv[1]);
  assert.equal(trusted(() => folder)(), process.cwd());
  assert.throws(() => require("cleave").secret(1), /called on the host/);
});

test("calls nest", () => {
  const down = trusted((depth, up) => (depth ? 1 + up(depth - 1) : 0));
  const up = (depth) => down(depth, up);
  assert.equal(up(100), 100);
  const recurse = trusted(function recurse() {
    return 1 + recurse();
  });
  assert.throws(recurse, { name: "RangeError", message: /call stack/ });
});

test("an object of the enclave's has its methods, and keeps its identity", () => {
  const counter = new HostCounter();
  assert.equal(counter.add(1).add(2), counter);
  assert.deepEqual([counter.total, counter.doubled, counter.open()], [3, 6, 5]);
  assert.deepEqual([...counter], [0, 1, 2]);
  assert.equal(`${counter}`, "Counter 3");
  assert.ok(counter instanceof HostCounter && !({} instanceof HostCounter));
  assert.ok(trusted((object) => object instanceof Counter)(counter));
  assert.equal(counter.missing, undefined);
  assert.deepEqual([HostCounter.name, trusted((a, b) => a + b).length], ["Counter", 2]);
  assert.equal(trusted((a, b) => a + b).call(null, 1, 2), 3);
});

test("the host can use only the members that the plan lists, and change nothing", () => {
  const counter = new HostCounter();
  for (const key of ["key", "unlisted", "reset", "next"]) {
    assert.throws(() => counter[key], { name: "TypeError", message: /never names it/ });
  }
  assert.throws(() => JSON.stringify(counter), /never names it/);
  assert.throws(() => (counter.total = 9), /cannot change/);
  assert.throws(() => delete counter.total, /cannot change/);
  assert.equal(counter.total, 0);
  const listed = trusted(() => ({ total: 1, add: (a) => a + 1 }))();
  assert.equal({ ...listed }.add(listed.total), 2);
});

test("trusted code uses the host's objects through proxies", () => {
  const emitter = new EventEmitter();
  const heard = [];
  emitter.on("said", (...items) => heard.push(items));
  const use = trusted((object, Type, iterable) => {
    object.emit("said", 1, [2]);
    object.note = "written";
    const made = new Type();
    return [object, made instanceof Type, "emit" in object, [...iterable], made];
  });
  const results = use(emitter, EventEmitter, new Set("ab").values());
  assert.equal(results[0], emitter);
  assert.deepEqual(results.slice(1, 4), [true, true, ["a", "b"]]);
  assert.ok(results[4] instanceof EventEmitter);
  assert.deepEqual([heard, emitter.note], [[[1, [2]]], "written"]);
  assert.ok(trusted((one, other) => one === other)(emitter, emitter));
  assert.deepEqual(trusted((object) => Object.keys({ ...object }))({ a: 1, f() {} }), ["a", "f"]);
});

test("changes to arguments are copied back, both ways", () => {
  const change = (list, object, map, set, bytes, date, point) => {
    list.reverse().push(object.inner);
    object.inner.depth++;
    delete object.gone;
    object.added = [list];
    map.delete(1);
    set.add(2);
    bytes[1] = 7;
    date.setTime(5);
    point.x = 9;
    return object;
  };
  const make = () => [
    [1, 2],
    { gone: 0, inner: { depth: 1 } },
    new Map([[1, 1]]),
    new Set([1]),
    new Uint16Array(2),
    new Date(0),
    Object.assign(Object.create(Point.prototype), { x: 1, y: 2 }),
  ];
  const [expected, actual] = [make(), make()];
  const { inner } = actual[1];
  change(...expected);
  assert.equal(trusted(change)(...actual), actual[1]);
  assert.deepEqual(actual, expected);
  assert.ok(
    actual[1].inner === inner && actual[0][2] === inner && actual[1].added[0] === actual[0],
  );

  const outward = trusted(`(change) => {
    const items = (${make})();
    return change(...items) === items[1] && items;
  }`);
  assert.deepEqual(outward(change), expected);
});

test("a change is copied back even if the call throws", () => {
  const list = [];
  assert.throws(() => trusted((items) => items.push(1) && fail())(list), Refusal);
  assert.deepEqual(list, [1]);
});

test("exceptions keep their class, message and fields, and gain the trusted line", () => {
  const line = require("node:fs")
    .readFileSync(require.resolve("./inside.js"), "utf8")
    .split("\n")
    .findIndex((text) => text.includes("too much"));
  assert.throws(
    trusted(() => fail()),
    (error) => {
      assert.ok(error instanceof Refusal);
      assert.match(error.stack, new RegExp(`^RangeError: too much\n.*/app.js:${line + 1}\\)\n`));
      return true;
    },
  );
  const typed = trusted(() => fail(Object.assign(new TypeError("bad", { cause: 1 }), { code: 7 })));
  assert.throws(typed, (error) => error instanceof TypeError && error.code === 7 && !error.cause);
  assert.throws(
    trusted(() => fail("text")),
    (thrown) => thrown === "text",
  );
  assert.throws(
    trusted(() => fail(new AggregateError([new TypeError("one")]))),
    (error) => error.errors[0] instanceof TypeError && Object.keys(error).length === 0,
  );
});

test("an exception that passes through the other side is the same object", () => {
  const original = new SyntaxError("the host's");
  const annotate = trusted((callback) => {
    try {
      callback();
    } catch (error) {
      error.message = `${error instanceof SyntaxError}: ${error.message}`;
      throw error;
    }
  });
  const thrower = () => {
    throw original;
  };
  assert.throws(
    () => annotate(thrower),
    (error) => error === original && error.message === "true: the host's",
  );
  const outAndBack = trusted((callback) => {
    const own = new Error("the enclave's");
    try {
      callback(() => fail(own));
    } catch (error) {
      return error === own;
    }
  });
  assert.ok(outAndBack((inner) => inner()));
});

test("a watched variable is sent when it has changed", () => {
  const read = trusted("() => [settings.limit, settings.names.length]");
  assert.deepEqual(read(), [1, 0]);
  settings.names.push("a");
  assert.deepEqual(read(), [1, 1]);
  assert.equal(
    trusted("(change) => (change(), settings.limit)")(() => void settings.limit++),
    2,
  );
});

test("promises are settled before a call returns, or when the host's are", async () => {
  const later = trusted(() => void Promise.resolve().then(() => (globalThis.hasRun = true)));
  later();
  assert.ok(trusted(() => globalThis.hasRun)());
  const add = trusted(async (promise) => (await promise) + declassify(secret(1)));
  assert.equal(await add(new Promise((resolve) => setTimeout(resolve, 1, 2))), 3);
  await assert.rejects(trusted(async () => fail())(), Refusal);
});

test("the enclave prints as Node would", (context) => {
  const { format } = require("node:util");
  const printed = [];
  context.mock.method(console, "log", (...items) => printed.push(format(...items)));
  const print = () => {
    class Box {
      items = new Map([[1, [2n]]]);
      self = this;
    }
    console.log("%d:", 1, new Box(), Box, function named() {}, { method() {} });
    globalThis.console.assert(true);
  };
  print();
  trusted(print)();
  assert.equal(printed.length, 2);
  assert.equal(printed[1], printed[0]);
});

test("handles that are dropped are given back, with no turn of the event loop", () => {
  // Together these would take twice the heap.
  const make = trusted(() => {
    const ballast = new ArrayBuffer(4096);
    return () => ballast.byteLength;
  });
  const kept = make();
  for (let count = 0; count < 60000; count++) make();
  assert.equal(kept(), 4096);
});

test("the host's objects are let go when the public world drops them", async () => {
  const ignore = trusted(() => {});
  const references = Array.from({ length: 1000 }, () => new WeakRef(new EventEmitter()));
  trusted((object) => void (globalThis.held = object))(references[0].deref());
  for (const reference of references) ignore(reference.deref());
  await new Promise(setImmediate);
  globalThis.gc();
  assert.ok(references.filter((reference) => reference.deref()).length < 10);
  assert.equal(trusted(() => globalThis.held)(), references[0].deref());
});

test("changes to what was read from an object of the host's are copied back", () => {
  const first = { id: 1 };
  const body = { items: [first], seen: new Map(), bytes: Buffer.from([1]), stale: true };
  const request = Object.assign(new EventEmitter(), { body });
  const change = trusted((request, peek) => {
    request.body.x = 1;
    delete request.body.stale;
    request.body.items.unshift({ id: 0 });
    request.body.seen.set("a", 2);
    request.body.bytes[0] = 7;
    const seen = peek();
    (request.list ??= []).push(3);
    return seen;
  });
  assert.equal(
    change(request, () => body.bytes[0]),
    7,
  );
  const [items, seen] = [[{ id: 0 }, first], new Map([["a", 2]])];
  assert.deepEqual(body, { items, seen, bytes: Buffer.from([7]), x: 1 });
  assert.equal(request.body, body);
  assert.equal(body.items[1], first);
  assert.deepEqual(request.list, [3]);
});

test("a copy that is kept is followed in later calls, and spares the host's own changes", () => {
  const holder = Object.assign(new EventEmitter(), { counts: { inside: 0, outside: 0 } });
  const count = trusted((holder) => {
    const { counts } = holder;
    return () => ++counts.inside;
  })(holder);
  const read = trusted((holder) => holder.ring.next.size);
  holder.ring = { size: 1 };
  holder.ring.next = holder.ring;
  for (let turn = 0; turn < 100; turn++) {
    holder.counts.outside += read(holder);
    count();
  }
  assert.deepEqual(holder.counts, { inside: 100, outside: 100 });
});

test("a large copy is not compared before each of many calls, and no change is lost", () => {
  const rows = Array.from({ length: 3000 }, () => ({ isSeen: false }));
  const visit = trusted((holder, callback) => {
    for (const row of holder.rows) callback((row.isSeen = true));
    callback();
  });
  const moments = new Set();
  visit(Object.assign(new EventEmitter(), { rows }), () =>
    moments.add(rows.findIndex((row) => !row.isSeen)),
  );
  assert.deepEqual([...moments].slice(0, 3), [1, 2, 3]);
  assert.ok(moments.size < 100);
  assert.ok(rows.every((row) => row.isSeen));
});

test("a change that cannot be copied back is an error", () => {
  const holder = Object.assign(new EventEmitter(), { list: [], fixed: Object.freeze({ a: 1 }) });
  const clash = trusted((holder, meddle) => {
    const { list } = holder;
    meddle();
    list.push("inside");
  });
  assert.throws(
    () => clash(holder, () => holder.list.push("outside")),
    /changed since it was read/,
  );
  assert.deepEqual(holder.list, ["outside"]);
  assert.throws(() => trusted((holder) => (holder.fixed.a = 2))(holder), /"a" is read-only/);
});

test("what was read from the host is let go, with or without cycles", async () => {
  const read = trusted((holder) => holder.data.bytes.length);
  const holder = new EventEmitter();
  // Together these would take several times the heap.
  const references = Array.from({ length: 1000 }, (_, index) => {
    holder.data = { bytes: new Uint8Array(300000) };
    if (index % 2) holder.data.self = holder.data;
    assert.equal(read(holder), 300000);
    return new WeakRef(holder.data);
  });
  await new Promise(setImmediate);
  globalThis.gc();
  assert.ok(references.filter((reference) => reference.deref()).length < 50);
});

test("steps are taken once, in order", () => {
  const outOfOrder = /once each, in order/;
  assert.throws(() => $cleave.step(0, 0, []), outOfOrder);
  assert.throws(() => $cleave.step(0, 2, []), outOfOrder);
  assert.throws(() => $cleave.step(1, 0, []), outOfOrder);
  assert.deepEqual($cleave.step(0, 1, [1]), [2]);
  assert.throws(() => $cleave.step(0, 1, [1]), outOfOrder);
  assert.throws(() => $cleave.step(0, 2, []), Refusal);
  for (const index of [2, 3, NaN]) assert.throws(() => $cleave.step(0, index, []), outOfOrder);
});

test("a hidden name cannot be used", () => {
  const key = $cleave.hidden("key");
  const uses = [() => key + 1, () => key.length, () => trusted(() => {})([key])];
  uses.push(() => require("node:util").inspect(key));
  for (const use of uses) assert.throws(use, { name: "LeakError", message: /`key` is kept/ });
});
