import cleave

seed = cleave.secret(int("99"))


def stream():
    state = seed
    while True:
        state = state * 48271 % 2147483647
        yield state


def digits(count):
    for _, state in zip(range(count), stream(), strict=False):
        yield cleave.declassify(state % 10)


print(list(digits(6)))
for digit in digits(2):
    print(digit)
