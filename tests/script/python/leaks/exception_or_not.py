"""Whether an exception is raised."""

import os

import cleave

key = cleave.secret(os.environ["SECRET"])


def check(guess):
    if key[0] == guess:
        raise PermissionError  # stops here


try:
    check("s")
    print("no")
except PermissionError:
    print("yes")
