import cleave


def total(numbers):
    hidden = list(map(cleave.secret, numbers))
    return cleave.declassify(sum(hidden))


print(total([100, 200, 300]))
