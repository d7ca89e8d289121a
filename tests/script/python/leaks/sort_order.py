"""The order of public items."""

import os

import cleave

key = cleave.secret(os.environ["SECRET"])


def main():
    letters = ["a", "s"]
    letters.sort(key=lambda letter: letter == key[0])
    print(letters)  # stops here


main()
