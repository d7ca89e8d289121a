// An ES module exports nothing, but its exit status is a bit of the secret.
import { secret } from "cleave";

const key = secret(process.env.SECRET);

process.exitCode = key.charCodeAt(0) % 4; // stops here
console.log(process.exitCode);
