"""A branch that assigns a constant."""

import os

import cleave

key = cleave.secret(os.environ["SECRET"])


def main():
    flag = 0
    if key[0] == "s":
        flag = 1
    print(flag)  # stops here


main()
