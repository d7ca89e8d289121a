import cleave

key = cleave.secret(int("6"))


def double(value):
    return value * 2


def square(value):
    return value * value


def apply(name):
    return cleave.declassify(globals()[name](key))


print(apply("double"), apply("square"))
