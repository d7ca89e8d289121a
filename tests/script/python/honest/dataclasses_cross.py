from dataclasses import dataclass, field

import cleave

rate = cleave.secret(float("0.25"))


@dataclass
class Order:
    item: str
    price: float
    tags: list = field(default_factory=list)


@dataclass(frozen=True)
class Bill:
    item: str
    total: float


def bill(order):
    return Bill(order.item.upper(), cleave.declassify(order.price * (1 + rate)))


print(bill(Order("tea", 4.0)), bill(Order("jam", 8.0, ["x"])) == Bill("JAM", 10.0))
