// `node:buffer` in the enclave, whose runtime has these as globals.

export const { Buffer, atob, btoa } = globalThis;
export default { Buffer, atob, btoa };
