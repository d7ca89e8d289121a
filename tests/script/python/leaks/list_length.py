"""The length of a list."""

import os

import cleave

key = cleave.secret(os.environ["SECRET"])


def main():
    marks = []
    for _ in range(ord(key[0])):
        marks.append(0)
    print(len(marks))  # stops here


main()
