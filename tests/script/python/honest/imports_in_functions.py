import cleave


def report(number):
    import sys
    from math import isqrt
    from time import perf_counter

    start = perf_counter()
    root = isqrt(cleave.secret(number))
    sys.stdout.write(f"{cleave.declassify(root)} {perf_counter() > start}\n")


report(10**6)
