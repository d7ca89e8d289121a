"""How often a loop runs."""

import os

import cleave

key = cleave.secret(os.environ["SECRET"])


def main():
    count = 0
    while chr(count) != key[0]:
        count += 1
    print(count)  # stops here


main()
