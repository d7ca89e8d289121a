"""A choice of constants."""

import os

import cleave

key = cleave.secret(os.environ["SECRET"])


print("yes" if key.startswith("s") else "no")  # stops here
