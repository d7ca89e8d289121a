"""The text of an exception."""

import os
import sched

import cleave

key = cleave.secret(os.environ["SECRET"])


def check():
    raise ValueError("bad key " + key)  # stops here


def main():
    sched.scheduler()
    try:
        check()
    except ValueError as error:
        print(error)


main()
