"""Which of two constants is declassified."""

import os

import cleave

key = cleave.secret(os.environ["SECRET"])


def is_s():
    if key[0] == "s":
        return cleave.declassify("yes")  # stops here
    return cleave.declassify("no")


print(is_s())
