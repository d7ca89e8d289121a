// The third-party tools. Node loads their CommonJS builds several times as fast through `require`.

import { createRequire } from "node:module";

const require = createRequire(import.meta.url);

/** @type {typeof import("acorn")} */
export const acorn = require("acorn");

/** @type {typeof import("eslint-scope")} */
export const eslintScope = require("eslint-scope");

/** @returns {typeof import("esbuild")} */
export const loadEsbuild = () => require("esbuild");
