// A random key encrypts and decrypts, and is never seen.
const { random, declassify } = require("cleave");

const pad = random(64);

const xor = (bytes) => declassify(Buffer.from(bytes.map((byte, i) => byte ^ pad[i])));

const sealed = xor(Buffer.from("attack at dawn"));
console.log(sealed.length, sealed.toString() === "attack at dawn", xor(sealed).toString());
