"""The keys of a map."""

import os

import cleave

key = cleave.secret(os.environ["SECRET"])


def main():
    seen = {}
    seen[key[:3]] = True
    print(list(seen))  # stops here


main()
