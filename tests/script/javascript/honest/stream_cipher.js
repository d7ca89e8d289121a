// A stream cipher, whose state is a typed array that the secret shuffles.
const { secret, declassify } = require("cleave");

class Stream {
  #state = Uint8Array.from({ length: 256 }, (_, i) => i);
  #i = 0;
  #j = 0;

  constructor(password) {
    const key = secret(new TextEncoder().encode(password));
    for (let i = 0, j = 0; i < 256; i++) {
      j = (j + this.#state[i] + key[i % key.length]) & 255;
      this.#swap(i, j);
    }
  }

  #swap(a, b) {
    const s = this.#state;
    [s[a], s[b]] = [s[b], s[a]];
  }

  encrypt(text) {
    const output = Buffer.from(text);
    for (let n = 0; n < output.length; n++) {
      this.#i = (this.#i + 1) & 255;
      this.#j = (this.#j + this.#state[this.#i]) & 255;
      this.#swap(this.#i, this.#j);
      output[n] ^= this.#state[(this.#state[this.#i] + this.#state[this.#j]) & 255];
    }
    return declassify(output.toString("hex"));
  }
}

const stream = new Stream("Key");
console.log(stream.encrypt("Plain"), stream.encrypt("text"));
