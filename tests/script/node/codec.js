// Values make round trips through the enclave.

/* global $cleave */

const assert = require("node:assert/strict");
const { test } = require("node:test");
const { trusted, Point } = globalThis.harness;

// A result that is an argument keeps its identity, and so would not be written at all.
const keep = trusted((value) => void (globalThis.kept = value));
const fetchKept = trusted(() => globalThis.kept);
const roundTrip = (value) => (keep(value), fetchKept());
const throughSecret = trusted((value) => $cleave.api.declassify($cleave.api.secret([value]))[0]);

const NUMBERS = [0, -0, 1, -1, 23, 24, -24, -25, 255, 256, 65535, 65536, 0.1, NaN, Infinity];
const EDGES = [2 ** 31 - 1, 2 ** 31, -(2 ** 31), -(2 ** 31) - 1, 2 ** 53, 5e-324, -Infinity];
const BIG = [0n, -1n, 2n ** 64n, -(3n ** 200n)];
const TEXTS = [
  "",
  "a",
  "é",
  "Ã©",
  "\0",
  "😀",
  "\ud800",
  "x\udc00\ud7ff",
  "\ufeffa",
  "12",
  "__proto__",
];
const SCALARS = [...NUMBERS, ...EDGES, ...BIG, ...TEXTS, true, false, null, undefined];
const VIEWS = [Uint8Array, Uint8ClampedArray, Int8Array, Uint16Array, Int16Array, Uint32Array];
VIEWS.push(
  Int32Array,
  Float16Array,
  Float32Array,
  Float64Array,
  BigInt64Array,
  BigUint64Array,
  DataView,
);

function generator(seed) {
  const below = (limit) => (seed = (seed * 48271) % 0x7fffffff) % limit;
  const pick = (choices) => choices[below(choices.length)];
  const some = (make) => Array.from({ length: below(5) }, make);
  const text = () => some(() => pick(TEXTS).repeat(below(12))).join("");
  const bytes = () => Uint8Array.from({ length: 8 * below(5) }, () => below(256)).buffer;
  const value = (depth) => {
    const inner = () => value(depth - 1);
    const fields = () => Object.fromEntries(some(() => [pick([text(), pick(TEXTS)]), inner()]));
    const leaves = [
      () => pick(SCALARS),
      text,
      bytes,
      () => new (pick(VIEWS))(bytes()),
      () => Buffer.from(bytes()),
      () => new Date(below(1e9)),
      () => pick([/a\/b+/giu, /^$/]),
    ];
    const containers = [
      () => some(inner),
      fields,
      () => Object.setPrototypeOf(fields(), null),
      () => new Map(some(() => [pick(SCALARS), inner()])),
      () => new Set(some(text)),
    ];
    return pick(depth > 0 && below(4) ? containers : leaves)();
  };
  return value;
}

test("each scalar comes back as it went", () => {
  for (const value of [...SCALARS, Symbol.for("a"), Symbol.iterator]) {
    assert.equal(roundTrip(value), value);
  }
});

test("random data comes back, and is copied alike with and without an enclave", () => {
  const plain = require("../../../languages/javascript/package/plain.js");
  for (let seed = 1; seed <= 500; seed++) {
    const value = generator(seed * 7919)(4);
    assert.deepEqual(roundTrip(value), value, `seed ${seed}`);
    assert.deepEqual(throughSecret(value), value, `seed ${seed}`);
    assert.deepEqual(plain.secret([value])[0], value, `seed ${seed}`);
  }
});

test("the enclave sees what was sent", () => {
  const look = trusted((text, bytes, map, point) => [
    text.length,
    text.charCodeAt(1),
    bytes.toString("hex"),
    map.get(2n),
    point.sum(),
  ]);
  const view = Buffer.from([1, 2, 3, 4]).subarray(1, 3);
  const seen = look("é\ud800😀", view, new Map([[2n, "two"]]), new Point(3, 4));
  assert.deepEqual(seen, [4, 0xd800, "0203", "two", 7]);
});

test("sharing and cycles are kept", () => {
  const shared = { bytes: new Uint8Array(1) };
  const map = new Map([[shared, shared.bytes]]);
  const point = new Point(map, 0);
  map.set("self", map).set("point", point);
  const [first, second, copy] = roundTrip([shared, shared, map]);
  assert.notEqual(first, shared);
  assert.equal(first, second);
  assert.equal(copy.get(first), first.bytes);
  assert.equal(copy.get("self"), copy);
  assert.equal(copy.get("point").x, copy);
  assert.ok(copy.get("point") instanceof Point);
});

test("__proto__ stays a key on both sides", () => {
  const value = JSON.parse('{"__proto__": {"isAdmin": true}, "constructor": 1}');
  const look = trusted((object) => [object.isAdmin, Object.keys(object), {}.isAdmin]);
  assert.deepEqual(look(value), [undefined, ["__proto__", "constructor"], undefined]);
  assert.equal(roundTrip(value).isAdmin, undefined);
});

test("nesting has a limit, in both directions", () => {
  const nest = (depth) => Array.from({ length: depth }).reduce((inner) => [inner], 0);
  assert.deepEqual(roundTrip(nest(500)), nest(500));
  const tooDeep = { name: "RangeError", message: /nested 500 deep at most/ };
  assert.throws(() => keep(nest(501)), tooDeep);
  assert.throws(() => trusted(nest)(501), tooDeep);
  assert.equal(roundTrip(1), 1);
});

test("buffers and long lists cross whole", () => {
  const numbers = Float64Array.from({ length: 1 << 20 }, (_, index) => index / 3);
  assert.deepEqual(roundTrip(numbers), numbers);
  const rows = Array.from({ length: 20000 }, (_, index) => ({ index, name: `row ${index}` }));
  assert.deepEqual(roundTrip(rows), rows);
  for (let size = 65520; size < 65545; size++) {
    assert.equal(roundTrip("x".repeat(size)).length, size);
  }
});

test("a message that is too large is refused, and the enclave goes on", () => {
  assert.throws(() => keep(new ArrayBuffer(2 ** 30)), /1 GiB at most/);
  const heap = { name: "RangeError", message: /does not fit in the enclave's heap/ };
  assert.throws(() => keep(new ArrayBuffer(300e6)), heap);
  assert.throws(() => trusted((load) => load())(() => new ArrayBuffer(300e6)), heap);
  assert.equal(roundTrip(1), 1);
});

test("a symbol of one side's own cannot cross", () => {
  assert.throws(() => keep(Symbol("mine")), /Symbol.for/);
  assert.throws(
    trusted(() => Symbol("mine")),
    /Symbol.for/,
  );
});

test("the host refuses malformed bytes", async () => {
  const { decode } = await import("../../../languages/javascript/runtime/host/decode.js");
  const { createData } = await import("../../../languages/javascript/runtime/protocol/data.js");
  const read = (hex) => decode(Buffer.from(`${hex}00000000`, "hex"), hex.length / 2, createData);
  assert.deepEqual(read("20008201d88d410780")[2], [[1, Buffer.from([7])]]);
  const values = ["8201", "6261", "fb00", "9f", "a10101", "d81d00", "d88000", "d8990880", "4100"];
  for (const value of [...values, "9affffffff", `${"81".repeat(600)}00`]) {
    assert.throws(() => read(`2000${value}`), /malformed/, value);
  }
});
