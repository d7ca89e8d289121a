// One-time passwords: buffers that secrets index.
const crypto = require("crypto");
const { secret, declassify } = require("cleave");

const seed = secret("12345678901234567890");

function code(time, digits = 6) {
  const counter = Buffer.alloc(8);
  counter.writeBigUInt64BE(BigInt(Math.floor(time / 30)));
  const mac = crypto.createHmac("sha1", seed);
  mac.update(counter);
  const digest = mac.digest();
  const offset = digest[digest.length - 1] & 0xf;
  const number = digest.readUInt32BE(offset) & 0x7fffffff;
  return String(number % 10 ** digits).padStart(digits, "0");
}

const accepts = (given, time) => declassify([-30, 0, 30].some((skew) => code(time + skew) === given));

console.log(declassify(code(59, 8)), accepts("287082", 70), accepts("000000", 70));
