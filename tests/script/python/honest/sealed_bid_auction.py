from collections import defaultdict

import cleave

bids = defaultdict(dict)
closed = set()


def bid(item, name, amount):
    if item in closed:
        return False
    if not isinstance(amount, int) or amount <= 0:
        raise ValueError("a bid is a positive whole number")
    bids[item][name] = cleave.secret(amount)
    return len(bids[item])


def close(item):
    closed.add(item)
    ranked = sorted(bids[item].items(), key=lambda pair: pair[1], reverse=True)
    winner, price = ranked[0][0], ranked[min(1, len(ranked) - 1)][1]
    return {
        "item": item,
        "bidders": sorted(bids[item]),
        **cleave.declassify({"winner": winner, "price": price}),
    }


for entry in [
    ("vase", "a", 5),
    ("vase", "b", 9),
    ("rug", "a", 1),
    ("vase", "c", 7),
    ("rug", "b", "x"),
]:
    try:
        print(bid(*entry))
    except ValueError as error:
        print(error)
print(close("vase"), bid("vase", "d", 99), close("rug"))
