// `require` of ES modules, TypeScript, import attributes and `import.meta`.
const { declassify } = require("cleave");
const vault = require("./vault.mts");
const scale = require("./scale.mjs");

const total = () => declassify(scale(vault.key) + (vault.__esModule ? vault.default : 0));

console.log(total(), vault.quote({ amount: 3 }), vault.describe());
