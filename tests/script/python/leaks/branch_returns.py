"""A branch that returns a constant."""

import os

import cleave

key = cleave.secret(os.environ["SECRET"])


def is_s():
    if key[0] == "s":
        return "yes"
    return "no"


print(is_s())  # stops here
