"""Which element is changed."""

import os

import cleave

key = cleave.secret(os.environ["SECRET"])


def main():
    cells = [0, 0]
    cells[key[0] == "s"] = 1
    print(cells[0])  # stops here


main()
