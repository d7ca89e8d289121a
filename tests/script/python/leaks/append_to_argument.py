"""A list that the caller has passed."""

import os
import sched

import cleave

key = cleave.secret(os.environ["SECRET"])


def fill(out):  # stops here
    out.append(key)


def main():
    out = []
    fill(out)
    print(out, sched.scheduler().empty())


main()
