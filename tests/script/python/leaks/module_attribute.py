"""A field of a library."""

import json
import os

import cleave

key = cleave.secret(os.environ["SECRET"])


def main():
    setattr(json, "st" + "ash", key)
    print(vars(json)["stash"])  # stops here


main()
