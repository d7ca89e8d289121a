"""A variable that two closures share."""

import os

import cleave

key = cleave.secret(os.environ["SECRET"])


def make():
    kept = ""

    def keep():
        nonlocal kept
        kept = key

    return keep, lambda: kept


keep, show = make()
keep()
print(show())  # stops here
