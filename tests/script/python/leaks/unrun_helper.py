"""A helper that gets a secret only on such a path."""

import os
import sys

import cleave

key = cleave.secret(os.environ["SECRET"])


def log(text):
    print("log:", text)  # stops here


def work(mode):
    log(key if mode == ["go"] else "idle")


work(sys.argv[1:])
