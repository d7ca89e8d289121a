"""Which public items pass a filter."""

import os

import cleave

key = cleave.secret(os.environ["SECRET"])


print([letter for letter in "abrs" if letter in key])  # stops here
