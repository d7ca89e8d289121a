"""Likewise, but it is caught inside and then printed."""

import os

import cleave

key = cleave.secret(os.environ["SECRET"])


def parse():
    try:
        {}[key]
    except KeyError as error:
        print(error)  # stops here


parse()
