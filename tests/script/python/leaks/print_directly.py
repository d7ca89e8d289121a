"""Printing."""

import os

import cleave

key = cleave.secret(os.environ["SECRET"])


print(key)  # stops here
