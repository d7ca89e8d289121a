"""A special method."""

import os

import cleave

key = cleave.secret(os.environ["SECRET"])


class Wrapper:
    def __repr__(self):
        return key  # stops here


print(Wrapper())
