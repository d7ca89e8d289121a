// Closures that share a secret, which the host calls.
const { secret, declassify } = require("cleave");

function makeGame(answer) {
  const hidden = secret(answer);
  let guesses = 0;
  return {
    guess(number) {
      guesses++;
      return declassify(Math.sign(hidden - number));
    },
    count: () => guesses,
  };
}

const game = makeGame(61);
let [low, high] = [0, 100];
for (;;) {
  const middle = (low + high) >> 1;
  const hint = game.guess(middle);
  if (hint === 0) break;
  if (hint > 0) low = middle + 1;
  else high = middle - 1;
}
console.log(low, high, game.count());
