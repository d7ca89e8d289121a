"use strict";

// A partitioned script has its own. A copy of this package must not make secrets on its host.
const { $cleave } = /** @type {any} */ (globalThis);

// A fork or a worker runs the original file, whose secrets nothing would protect.
if (!$cleave && process.argv[1] && process.env.CLEAVE_PARTITIONED === process.argv[1]) {
  throw new Error(
    `a partitioned script has started ${process.argv[1]}, which is its own source; ` +
      "start another process on its built folder, and keep secrets out of workers",
  );
}

const api = $cleave?.api ?? require("./plain.js");

exports.secret = api.secret;
exports.declassify = api.declassify;
exports.random = api.random;
exports.sealed = api.sealed;
exports.provisioned = api.provisioned;
exports.LeakError = api.LeakError;
