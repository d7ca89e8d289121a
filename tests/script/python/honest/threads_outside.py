from concurrent.futures import ThreadPoolExecutor

import cleave

modulus = cleave.secret(int("97"))


def residue(number):
    return cleave.declassify(number * number % modulus)


with ThreadPoolExecutor(4) as pool:
    print(sum(pool.map(residue, range(400))))
