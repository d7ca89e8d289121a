"""How long the host is asked to wait."""

import os
import time

import cleave

key = cleave.secret(os.environ["SECRET"])


def main():
    pause = ord(key[0]) / 10_000
    time.sleep(pause)  # stops here
    print(pause)


main()
