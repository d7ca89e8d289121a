export { default } from "./report.mjs";
export * as ledger from "./ledger.mjs";
