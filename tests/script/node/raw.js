// A host with no runtime: sends the enclave each message of the command line, in hexadecimal, and
// prints its answers, or why it has stopped.
//
//   raw.js FOLDER MESSAGE...

const [folder, ...messages] = process.argv.slice(2);
const library = { exports: {} };
process.dlopen(library, `${folder}/enclave.so`);
const { wake, exchange, inbox } = library.exports;

wake();
for (const message of messages) {
  const reply = exchange(Buffer.from(message, "hex"));
  const answer = typeof reply === "number" ? inbox.subarray(0, reply) : reply[0];
  console.log(answer ? answer.toString("hex") : `stopped: ${reply.phrase}`);
}
