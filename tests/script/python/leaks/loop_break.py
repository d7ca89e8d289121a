"""When a loop is left."""

import os

import cleave

key = cleave.secret(os.environ["SECRET"])


for letter in "abcdefghijklmnopqrstuvwxyz":
    print(letter)  # stops here
    if letter == key[0]:
        break
