"""A call on such a path, which the source does not show either."""

import os
import sys

import cleave

key = cleave.secret(os.environ["SECRET"])


class Commands:
    def idle(self):
        return cleave.declassify(len(key))

    def go(self):
        return key


def dispatch(name):
    len(key)
    print(getattr(Commands(), name)())  # stops here


dispatch([*sys.argv, "idle"][1])
