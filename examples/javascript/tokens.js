// Signs and verifies HS256 tokens. The key is provisioned into the enclave, and Express stays outside.

const { createHmac, timingSafeEqual } = require("node:crypto");
const cleave = require("cleave");
const express = require("express");

// The hash of the one public key whose holder may deliver the secret. It is measured with the script.
const OWNER = "0000000000000000000000000000000000000000000000000000000000000000";

const key = cleave.provisioned("token-key", { owner: OWNER, listen: process.env.PROVISION });

const encode = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
const mac = (text) => createHmac("sha256", key).update(text).digest();

function sign(claims) {
  const text = `${encode({ alg: "HS256", typ: "JWT" })}.${encode(claims)}`;
  return `${text}.${cleave.declassify(mac(text).toString("base64url"))}`;
}

/** Returns a token's claims, or null. The right signature never leaves, only whether it matched. */
function verify(token) {
  const [header, claims, signature, ...extra] = token.split(".");
  const given = Buffer.from(signature ?? "", "base64url");
  if (extra.length > 0 || given.length !== 32) return null;
  if (!cleave.declassify(timingSafeEqual(given, mac(`${header}.${claims}`)))) return null;
  return JSON.parse(Buffer.from(claims, "base64url").toString());
}

const app = express();
app.use(express.json());
app.post("/sign", (request, response) => response.json({ token: sign(request.body ?? {}) }));
app.post("/verify", (request, response) => {
  const claims = verify(String(request.body?.token));
  if (claims) response.json({ claims });
  else response.status(401).json({ error: "the signature is wrong" });
});

const server = app.listen(Number(process.argv[2] ?? 8000), "127.0.0.1", (error) => {
  if (error) throw error;
  console.log(`listening on port ${server.address().port}`);
});
