"""A buffer."""

import os

import cleave

key = cleave.secret(os.environ["SECRET"])


def main():
    buffer = bytearray(8)
    memoryview(buffer)[:4] = key.encode()[:4]
    print(bytes(buffer))  # stops here


main()
