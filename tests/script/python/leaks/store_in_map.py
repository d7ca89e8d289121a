"""A map, through an alias."""

import os

import cleave

key = cleave.secret(os.environ["SECRET"])


def main():
    settings = {"name": "x"}
    alias = settings
    alias["token"] = key
    print(settings)  # stops here


main()
