// A package from npm, as an ES module.
import { sha256 } from "@noble/hashes/sha2.js";
import { hmac } from "@noble/hashes/hmac.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import { declassify, secret } from "cleave";

const key = secret(utf8ToBytes("a key"));

const tag = (text) => declassify(bytesToHex(hmac(sha256, key, utf8ToBytes(text))));

console.log(tag("hello"), bytesToHex(sha256(utf8ToBytes("hello"))));
