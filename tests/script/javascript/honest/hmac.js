// Node's crypto, with a secret key.
const crypto = require("node:crypto");
const cleave = require("cleave");

const key = cleave.secret(Buffer.from(process.env.KEY ?? "a key for tests"));

const mac = (text) => crypto.createHmac("sha256", key).update(text).digest();
const sign = (text) => cleave.declassify(mac(text).toString("hex"));

function verify(text, signature) {
  const given = Buffer.from(signature, "hex");
  return given.length === 32 && cleave.declassify(crypto.timingSafeEqual(given, mac(text)));
}

const signature = sign("hello");
console.log(signature, verify("hello", signature), verify("hullo", signature), verify("x", "00"));
