import cleave


def root(number):
    target = cleave.secret(number)
    guess, steps = target, 0
    while True:
        steps += 1
        better = (guess + target / guess) / 2
        if abs(better - guess) < 1e-12:
            break
        guess = better
    print("solved", number)
    return cleave.declassify((round(guess, 9), steps))


print(root(2.0), root(1e6))
