"""Whether a loop's `else` runs."""

import os

import cleave

key = cleave.secret(os.environ["SECRET"])


def main():
    found = True
    for letter in "qrs":
        if letter == key[0]:
            break
    else:
        found = False
    print(found)  # stops here


main()
