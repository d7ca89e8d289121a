"""A branch that prints."""

import os

import cleave

key = cleave.secret(os.environ["SECRET"])


if key[0] == "s":
    print("yes")  # stops here
else:
    print("no")
