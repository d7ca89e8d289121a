"""A store on such a path, which the analysis takes for no store."""

import operator
import os
import sys

import cleave

key = cleave.secret(os.environ["SECRET"])


def work(is_on):
    box = [0]
    if is_on:
        _ = operator.setitem(box, 0, key)
    print(box)  # stops here


work(len(sys.argv) > 1)
