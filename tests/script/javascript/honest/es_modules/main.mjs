// Live bindings, re-exports, namespaces and CommonJS, across ES modules.
import report, { ledger } from "./index.mjs";
import { add } from "./ledger.mjs";

add(5);
console.log(report());
ledger.add(10);
console.log(report());
