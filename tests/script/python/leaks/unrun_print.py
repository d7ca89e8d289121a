"""A path that the traced run does not take."""

import os
import sys

import cleave

key = cleave.secret(os.environ["SECRET"])


def report(is_verbose):
    if is_verbose:
        print("using", key)  # stops here


report(len(sys.argv) > 1)
