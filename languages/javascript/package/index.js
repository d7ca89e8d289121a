"use strict";

// A partitioned script has its own. A copy of this package must not make secrets on its host.
const { $cleave } = /** @type {any} */ (globalThis);
const api = $cleave?.api ?? require("./plain.js");

exports.secret = api.secret;
exports.declassify = api.declassify;
exports.random = api.random;
exports.sealed = api.sealed;
exports.provisioned = api.provisioned;
exports.LeakError = api.LeakError;
