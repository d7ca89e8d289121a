"""A library's cache."""

import os
import re

import cleave

key = cleave.secret(os.environ["SECRET"])


def main():
    re.compile(key)
    print([entry[1] for entry in re._cache if "-" in entry[1]][-1:])  # stops here


main()
