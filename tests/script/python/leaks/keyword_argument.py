"""A keyword argument."""

import os

import cleave

key = cleave.secret(os.environ["SECRET"])


print("done", end=key)  # stops here
