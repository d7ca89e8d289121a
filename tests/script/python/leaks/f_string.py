"""String formatting."""

import os

import cleave

key = cleave.secret(os.environ["SECRET"])


def describe():
    return f"the key is {key!r:>20}"


print(describe())  # stops here
