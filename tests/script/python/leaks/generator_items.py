"""What a generator gives."""

import os

import cleave

key = cleave.secret(os.environ["SECRET"])


def letters():
    yield "start"
    yield key[0]


for letter in letters():
    print(letter)  # stops here
