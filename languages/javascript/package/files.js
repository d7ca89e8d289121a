"use strict";
// The files that hold sealed secrets.

const fs = require("node:fs");
const path = require("node:path");

/** @param {unknown} error */
const codeOf = (error) => /** @type {NodeJS.ErrnoException} */ (error).code;

/** @param {string} file */
function readIfPresent(file) {
  try {
    return fs.readFileSync(file);
  } catch (error) {
    // A link to nothing would stop `createWhole` too.
    if (codeOf(error) === "ENOENT" && !fs.lstatSync(file, { throwIfNoEntry: false })) {
      return undefined;
    }
    throw error;
  }
}

/**
 * @param {string} file
 * @param {string} flags
 * @param {Uint8Array} [bytes]
 */
function sync(file, flags, bytes) {
  const descriptor = fs.openSync(file, flags, 0o600);
  try {
    if (bytes) fs.writeFileSync(descriptor, bytes);
    fs.fsyncSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

/**
 * Makes a file that only its owner can read, all at once. Returns false if there is one already.
 * @param {string} file
 * @param {Uint8Array} bytes
 */
function createWhole(file, bytes) {
  const draft = `${file}.${process.pid}.${process.hrtime.bigint()}.new`;
  try {
    sync(draft, "wx", bytes);
    fs.linkSync(draft, file);
    sync(path.dirname(file), "r");
    return true;
  } catch (error) {
    if (codeOf(error) === "EEXIST") return false;
    throw error;
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

module.exports = { readIfPresent, createWhole };
