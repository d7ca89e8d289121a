// An ES module, with top-level await on the host.
import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import cleave, { declassify } from "cleave";

const salt = await sleep(1, "salt");
export const key = cleave.secret(`${salt} and pepper`),
  name = "digest";

export default function digest(text) {
  return declassify(createHash("sha1").update(key + text).digest("hex"));
}

console.log(name, digest("text"), import.meta.url.endsWith("module.mjs"));
