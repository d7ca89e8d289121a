// Base64 and hex, half floats, and what regular expressions have gained.
const { hash } = require("node:crypto");
const { declassify, secret } = require("cleave");

const word = secret(["a.b", "Élan"].join("+"));

function encode() {
  const bytes = new TextEncoder().encode(word);
  const [copy, other] = [new Uint8Array(3), new Uint8Array(3)];
  const { written } = copy.setFromHex(bytes.toHex().slice(0, 6));
  other.setFromBase64(bytes.toBase64().slice(0, 4));
  const kind = copy[0] === 97 && other[1] === 46 ? "same" : "different";
  const digest = hash("sha256", word, { outputEncoding: "base64url" });
  return declassify([written, kind, Uint8Array.fromBase64(bytes.toBase64()), digest]);
}

function halve(weights) {
  const view = new DataView(new ArrayBuffer(2));
  view.setFloat16(0, word.length / 3);
  weights[0] = 0.1;
  return declassify([weights.map((it) => it * word.length), view.getFloat16(0), Math.f16round(word.length / 7)]);
}

function search(text, pattern) {
  const found = new RegExp(RegExp.escape(word)).test(text);
  console.log(RegExp.escape("1 é\x7f\u2028😀\ud800-\n/"));
  return declassify([found, word.match(/[\p{L}--[a-z]]/gv), pattern.exec(word)[0], /(?i:A)\.b/.test(word)]);
}

const weights = Float16Array.of(1, 1.337);
console.log(encode(), halve(weights), weights);
console.log(search("a.b+Élan", /[\w&&[^a]]/v), search("axb+Élan", /./v));
