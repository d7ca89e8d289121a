// For all the JavaScript in the repository. Paths are from the top folder.

import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["build/", "target/", "**/*.cleave/", "tests/script/javascript/{honest,leaks}/"] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: {
      eqeqeq: ["error", "smart"],
      "no-unused-vars": ["error", { argsIgnorePattern: "^_" }],
      "no-var": "error",
      "prefer-const": "error",
    },
  },
];
