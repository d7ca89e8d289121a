// `using` and `await using`, on both sides and across the boundary.
import { declassify, secret } from "cleave";

const key = secret(process.pid > 0 ? 41 : 0);
const journal = [];

class Session {
  constructor(name) {
    this.name = name;
    this.pad = Uint8Array.of(key, key + 1);
  }
  digest() {
    return declassify(this.pad[0] + this.pad[1]);
  }
  [Symbol.dispose]() {
    this.pad.fill(0);
    journal.push(`closed ${this.name}`);
  }
}

function nested(lock) {
  using held = lock, nothing = null;
  using outer = new Session("outer");
  for (using turn of [new Session("first"), new Session("second")]) journal.push(turn.digest());
  {
    using stack = new DisposableStack();
    stack.defer(() => journal.push("deferred"));
    journal.push(stack.use(new Session("stacked")).digest());
  }
  return outer.digest();
}

// The rehearsal gives this up half way, with the resource still held.
function count(limit) {
  let total = 0;
  using tally = { [Symbol.dispose]() { if (key > total) total += 100; } };
  if (key > limit) return 1;
  return 2;
}

function stacked() {
  const meter = { reading: 0, [Symbol.dispose]() { this.reading = key; } };
  {
    using stack = new DisposableStack();
    stack.use(meter);
  }
  return declassify(meter.reading > 3 ? "high" : "low");
}

function fail() {
  using broken = { [Symbol.dispose]() { throw new RangeError("in closing"); } };
  throw new TypeError(`in use ${declassify(key > 0)}`);
}

async function later() {
  await using plain = new Session("plain");
  await  using slow = { async [Symbol.asyncDispose]() { journal.push(await declassify(key + 1)); } };
  return plain.digest();
}

const open = (name) => new Session(name);
const compare = (limit) => declassify(count(limit));
const read = () => journal.splice(0).join();

function borrow() {
  using session = open("lent");
  return session.digest();
}

class Lock {
  #name = "lock";
  [Symbol.dispose]() {
    console.log(`released the ${this.#name}`);
  }
}

if (import.meta.main) {
  using last = new Lock();
  console.log(nested(new Lock()), read());
  console.log(compare(1), compare(100), stacked(), borrow(), read());
  console.log(await later(), read());
  try {
    fail();
  } catch (it) {
    console.log(it instanceof SuppressedError, `${it.error}`, `${it.suppressed}`, Object.keys(it));
  }
}
