// What the enclave has of Node's library gives the same answers as Node.

/* global nodeCrypto, secret, declassify, cleave */

const assert = require("node:assert/strict");
const { test } = require("node:test");
const { trusted } = globalThis.harness;

globalThis.nodeCrypto = require("node:crypto");

function agree(use, ...items) {
  assert.deepEqual(trusted(use)(...items), use(...items));
}

const BYTES = [0x41, 0x80, 0xbf, 0xc2, 0xe0, 0xa0, 0xed, 0x9f, 0xef, 0xbb, 0xf0, 0x90, 0xf4, 0xff];
let seed = 1;
const below = (limit) => (seed = (seed * 48271) % 0x7fffffff) % limit;
const samples = Array.from({ length: 2000 }, () =>
  Buffer.from(Array.from({ length: below(9) }, () => BYTES[below(BYTES.length)])),
);

test("text", () => {
  agree((all) => all.map((bytes) => new TextDecoder().decode(bytes)), samples);
  agree((all) => {
    const decoder = new TextDecoder();
    return all.map((bytes) => decoder.decode(bytes, { stream: true })).join("") + decoder.decode();
  }, samples);
  agree(() => {
    const target = new Uint8Array(4);
    const encoder = new TextEncoder();
    return [
      encoder.encode("é\ud800😀"),
      { ...encoder.encodeInto("a😀", target) },
      btoa(atob("QQ==")),
    ];
  });
  const fatal = trusted(() => new TextDecoder("utf8", { fatal: true }).decode(Uint8Array.of(255)));
  assert.throws(fatal, TypeError);
});

test("Buffer", () => {
  const convert = (all, encoding) =>
    all.map((bytes) => {
      const text = bytes.toString(encoding);
      const sizes = [Buffer.byteLength(text, encoding), Buffer.alloc(40).write(text, encoding)];
      return [text, bytes.toString(encoding, 1, 5), Buffer.from(text, encoding), sizes];
    });
  for (const encoding of ["utf8", "hex", "base64", "base64url", "latin1"]) {
    agree(convert, samples.slice(0, 200), encoding);
  }
  agree(() => [
    ["a-_/ +\nb", "QQ==", "Q", "QUJD="].map((text) => Buffer.from(text, "base64")),
    ["0aF", "0g11"].map((text) => Buffer.from(text, "hex")),
    Buffer.concat([Buffer.from("a"), Uint8Array.of(1, 2)]).readUInt16BE(1),
    JSON.stringify(Buffer.from("a")),
    `${Buffer.from("é")}`,
  ]);
});

test("hashes", () => {
  const digests = (name) => [
    nodeCrypto.createHash(name).update("é").update(Uint16Array.of(258)).digest(),
    nodeCrypto.createHmac(name, "key").update("6869", "hex").digest("base64url"),
    nodeCrypto.pbkdf2Sync("word", "salt", 3, 40, name),
  ];
  const names = "md5 ripemd160 sha1 sha224 SHA256 sha384 sha512 sha512-256 sha3-256 sha3-512";
  for (const name of names.split(" ")) agree(digests, name);
  agree(() =>
    ["ab", "ac"].map((it) => nodeCrypto.timingSafeEqual(Buffer.from(it), Buffer.from("ab"))),
  );
  assert.throws(() => trusted(digests)("md4"), /the enclave has md5/);
});

test("random numbers", () => {
  const draw = trusted(() =>
    declassify([cleave.random(), crypto.randomUUID(), nodeCrypto.randomInt(5, 7)]),
  );
  const [first, second] = [draw(), draw()];
  assert.ok(Buffer.isBuffer(first[0]) && first[0].length === 32 && !first[0].equals(second[0]));
  assert.match(first[1], /^\w{8}-\w{4}-4\w{3}-[89ab]\w{3}-\w{12}$/);
  assert.deepEqual(new Set(Array.from({ length: 60 }, () => draw()[2])), new Set([5, 6]));
});

test("the worlds agree on the time, on Math.random and on stacks", () => {
  const look = trusted(() => [Date.now(), Math.random(), Math.random(), new Error("a").stack]);
  const before = Date.now();
  const [now, first, second, stack] = look();
  assert.ok(before <= now && now <= Date.now());
  assert.equal(new Set([first, second, look()[1]]).size, 3);
  assert.ok(first >= 0 && first < 1);
  assert.equal(stack, "Error: a");
  assert.equal(trusted(() => new Date(0).getHours())(), 0);
});

test("the API refuses the same things with and without an enclave", () => {
  globalThis.cleave = require("../../../languages/javascript/package/plain.js");
  agree(() => {
    const unfit = [() => {}, Symbol.iterator, new WeakMap(), [new Error()], { a: { f() {} } }];
    const uses = [
      ...[null, undefined, ...unfit].map((value) => () => cleave.secret(value)),
      ...unfit.map((value) => () => cleave.declassify(value)),
      ...[-1, 0.5, "1"].map((size) => () => cleave.random(size)),
      () => cleave.sealed(""),
      () => cleave.sealed("file", 1),
      () => cleave.provisioned("key"),
      () => cleave.provisioned("key", { owner: "ab".repeat(32), listen: "7000" }),
    ];
    return uses.map((use) => {
      try {
        use();
      } catch (error) {
        return `${error}`;
      }
      throw new Error("it was accepted");
    });
  });
});

test("a secret is a copy, and declassify gives the same value", () => {
  const use = trusted(() => {
    const list = [1];
    const hidden = secret(list);
    list.push(2);
    return [declassify(hidden), declassify(list) === list, structuredClone(list) !== list];
  });
  assert.deepEqual(use(), [[1], true, true]);
});
