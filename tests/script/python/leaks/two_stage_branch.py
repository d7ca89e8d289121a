"""A branch that is not taken, and so sets nothing."""

import os

import cleave

key = cleave.secret(os.environ["SECRET"])


first, second = [0], [0]


def mark(cell):
    cell[0] = 1


def main():
    if key[0] == "s":
        mark(first)
    if not first[0]:
        mark(second)
    print(second[0])  # stops here


main()
