import cleave

key = cleave.secret(int("5"))
bonus = 0
allowed = ["a"]


def configure(amount, name):
    global bonus
    print("configuring")
    bonus = amount
    allowed.append(name)


def value(name):
    return cleave.declassify(key + bonus) if name in allowed else None


print(value("a"), value("b"))
configure(10, "b")
print(value("a"), value("b"))
