"""The hidden state of a module."""

import os
import random

import cleave

key = cleave.secret(os.environ["SECRET"])


def draw():
    random.seed(key)
    return random.random()  # stops here


print(draw())
