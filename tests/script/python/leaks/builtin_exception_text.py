"""A built-in quotes its argument in an error."""

import os

import cleave

key = cleave.secret(os.environ["SECRET"])


def parse():
    int(key)  # stops here


parse()
