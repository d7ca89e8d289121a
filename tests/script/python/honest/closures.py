import cleave


def make_counter(start):
    total = cleave.secret(start)
    calls = 0

    def add(amount):
        nonlocal total, calls
        total += amount
        calls += 1
        return calls

    return add, lambda: cleave.declassify(total)


add, read = make_counter(100)
other, _ = make_counter(0)
print(add(5), add(6), other(1), read())
