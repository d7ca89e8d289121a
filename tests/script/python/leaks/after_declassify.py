"""Declassifying one value frees no other."""

import os

import cleave

key = cleave.secret(os.environ["SECRET"])


print(cleave.declassify(len(key)))
print(key[:2])  # stops here
