"""A secret index into public data."""

import os

import cleave

key = cleave.secret(os.environ["SECRET"])


LETTERS = [chr(code) for code in range(128)]
print(LETTERS[ord(key[0])])  # stops here
