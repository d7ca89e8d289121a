import cleave

limit = cleave.secret(len("abc"))


def check(amount):
    if amount < 0:
        raise ValueError(f"{amount} is negative")
    return cleave.declassify(amount < limit)


print(check(1))
print(check(-1))
