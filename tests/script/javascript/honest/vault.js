// A vault with private Maps, which forEach walks without changing them.
"use strict";
const { createHash, createHmac, pbkdf2Sync, randomBytes, timingSafeEqual } = require("node:crypto");
const cleave = require("cleave");

class VaultError extends Error {
  constructor(code, message) {
    super(message);
    this.name = "VaultError";
    this.code = code;
  }
}
class Vault {
  static #count = 0;
  #entries = new Map();
  #master;
  #salt = randomBytes(16);
  #unlocked = false;
  #audit = [];
  constructor(password) {
    this.#master = this.#derive(cleave.secret(password));
    this.id = ++Vault.#count;
  }
  #derive(p) {
    return pbkdf2Sync(p, this.#salt, 10, 32, "sha256");
  }
  #require() {
    if (!this.#unlocked) throw new VaultError("LOCKED", "the vault is locked");
  }
  unlock(password) {
    this.#unlocked = cleave.declassify(timingSafeEqual(this.#derive(password), this.#master));
    this.#audit.push({ op: "unlock", ok: this.#unlocked });
    return this.#unlocked;
  }
  lock() {
    this.#unlocked = false;
    return this;
  }
  add(site, { user, password, tags = [] }) {
    this.#require();
    const old = this.#entries.get(site);
    this.#entries.set(site, {
      user,
      password: cleave.secret(password),
      tags: new Set(tags),
      history: old ? [...old.history, old.password] : [],
    });
    this.#audit.push({ op: "add", site });
  }
  get size() {
    return this.#entries.size;
  }
  *sites() {
    for (const [site, { user }] of this.#entries) yield `${user}@${site}`;
  }
  tagged(tag) {
    return [...this.#entries].filter(([, e]) => e.tags.has(tag)).map(([s]) => s);
  }
  reveal(site) {
    this.#require();
    const e = this.#entries.get(site);
    if (!e) throw new VaultError("MISSING", `no entry for ${site}`);
    return cleave.declassify(e.password);
  }
  reused() {
    const by = new Map();
    for (const [site, e] of this.#entries) {
      const h = createHash("sha256").update(e.password).digest("hex");
      if (!by.has(h)) by.set(h, []);
      by.get(h).push(site);
    }
    return cleave.declassify([...by.values()].filter((s) => s.length > 1));
  }
  strength() {
    const out = {};
    this.#entries.forEach((e, site) => {
      let score = 0;
      for (const re of [/[a-z]/, /[A-Z]/, /\d/, /\W/]) if (re.test(e.password)) score++;
      out[site] = cleave.declassify(score >= 3 ? "strong" : "weak");
    });
    return out;
  }
  remove(site) {
    return this.#entries.delete(site);
  }
  get audit() {
    return this.#audit.slice();
  }
}
const v = new Vault("hunter2");
try {
  v.add("a", { user: "x", password: "y" });
} catch (e) {
  console.log(e instanceof VaultError, e.code, e.message);
}
console.log(v.unlock("no"), v.unlock("hunter2"));
v.add("mail", { user: "ann", password: "Abc123!", tags: ["work"] });
v.add("bank", { user: "ann", password: "abc" });
v.add("shop", { user: "a", password: "Abc123!", tags: ["work", "fun"] });
v.add("bank", { user: "ann", password: "abcd" });
console.log(v.size, v.id, [...v.sites()], v.tagged("work"));
console.log(v.reused(), v.strength(), v.reveal("bank"));
try {
  v.reveal("zzz");
} catch (e) {
  console.log(e.name, e.code);
}
console.log(v.remove("shop"), v.lock().size);
console.table(v.audit);
