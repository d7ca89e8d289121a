// The package `cleave`, for the dependencies that are bundled into the enclave.

/** @type {import("../contract.js").Inside} */
const { api } = Reflect.get(globalThis, "$cleave");

export const { secret, declassify, random, sealed, provisioned, LeakError } = api;
export default api;
