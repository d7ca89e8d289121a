"""The default of a parameter."""

import os

import cleave

key = cleave.secret(os.environ["SECRET"])


def show(text=key):
    print(text)  # stops here


show()
