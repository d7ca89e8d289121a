"""A field of an object that the host holds."""

import os
import sched

import cleave

key = cleave.secret(os.environ["SECRET"])


class Vault:
    def __init__(self):
        self.key = key

    @property
    def peek(self):
        return self.key  # stops here


def main():
    print(Vault().peek, sched.scheduler().empty())


main()
