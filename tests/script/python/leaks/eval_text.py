"""Code that no analysis sees."""

import os

import cleave

key = cleave.secret(os.environ["SECRET"])


def main():
    len(key)
    print(eval("k" + "ey"))  # stops here


main()
