// Modules import each other, and a trusted statement changes the list of one.
import { isEven } from "./even.mjs";
import { declassify, secret } from "cleave";
import { results } from "./odd.mjs";
const n = secret(7);
results.push(declassify(isEven(n)));
console.log(results, isEven(4));
