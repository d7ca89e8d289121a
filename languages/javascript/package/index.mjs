import cleave from "./index.js";

export const { secret, declassify, random, sealed, provisioned, LeakError } = cleave;
export default cleave;
