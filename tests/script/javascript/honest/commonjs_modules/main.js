// Each way in which CommonJS exports, across several modules.
const Vault = require("./vault");
const keys = require("./lib/keys");
const { clamp, LIMITS } = require("./lib/numbers");
const { factor } = require("./settings.json");

const vault = new Vault(12);
console.log(vault.scaled(factor), keys.stamp("note"), keys.version, clamp(500));
LIMITS.high = 20;
console.log(vault.scaled(factor));
