"""Introspection."""

import os

import cleave

key = cleave.secret(os.environ["SECRET"])


def main():
    copy = key
    print(locals())  # stops here


main()
