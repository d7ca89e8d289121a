// A sealed-bid auction: the secrets decide which names the variables hold.
const { secret, declassify } = require("cleave");
const bids = new Map();
function bid(name, amount) {
  bids.set(name, secret(amount));
}
function winner() {
  let best = null,
    second = 0;
  for (const [name, amount] of bids) {
    if (best === null || amount > best.amount) {
      second = best?.amount ?? 0;
      best = { name, amount };
    } else if (amount > second) second = amount;
  }
  const result = declassify({ name: best.name, price: second });
  console.log(`${result.name} pays ${result.price} among ${bids.size}`);
}
bid("a", 5);
bid("b", 9);
bid("c", 7);
winner();
