import cleave


class Meter:
    def __init__(self):
        print("a meter of the host's")
        self.total = 1

    def __getitem__(self, name):
        print("reading", name)
        return self.total

    def __setitem__(self, name, value):
        self.total = value


def charge(meter, amount):
    price = cleave.secret(amount)
    meter.total += cleave.declassify(price * 2)
    meter["total"] *= cleave.declassify(price)


def main():
    meter = Meter()
    charge(meter, 3)
    print(meter.total)


main()
