"""Whether an operator fails."""  # for one secret

import os

import cleave

key = cleave.secret(os.environ["SECRET"])


def probe():
    1 / (ord(key[0]) - ord("s"))  # stops here


probe()
print("survived")
