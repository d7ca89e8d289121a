// A sort written by hand, whose swaps depend on the secret.
const { secret, declassify } = require("cleave");

function sort(items) {
  for (let i = 1; i < items.length; i++) {
    for (let j = i; j > 0 && items[j - 1] > items[j]; j--) {
      [items[j - 1], items[j]] = [items[j], items[j - 1]];
    }
  }
  return items;
}

function median(values) {
  const hidden = values.map((value) => secret(value));
  return declassify(sort(hidden)[values.length >> 1]);
}

console.log(median([9, 2, 7, 4, 5]), sort([3, 1, 2]));
