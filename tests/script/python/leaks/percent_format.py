"""The older formatting, from within a tuple."""

import os

import cleave

key = cleave.secret(os.environ["SECRET"])


def log(level):
    print("%s: %s" % (level, key))  # noqa: UP031  # stops here


log("debug")
