"""A call behind `and`."""

import os

import cleave

key = cleave.secret(os.environ["SECRET"])


def main():
    key[0] == "s" and print("yes")  # stops here


main()
