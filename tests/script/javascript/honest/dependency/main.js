// A package in plain JavaScript works on a secret inside, and one that reads files stays outside.
const { secret, declassify } = require("cleave");
const checksum = require("checksum");
const { firstLine } = require("first-line");

const key = secret("a key");

const tag = (text) => declassify(checksum(key + text));

console.log(tag(firstLine(require.resolve("checksum"))), checksum("public"));
