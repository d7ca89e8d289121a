import * as cleave from "./index.js";

export * from "./index.js";
export default cleave;
