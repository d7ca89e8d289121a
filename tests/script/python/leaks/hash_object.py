"""The state of a library's object."""

import hashlib
import os

import cleave

key = cleave.secret(os.environ["SECRET"])


def main():
    digest = hashlib.sha256(b"public")
    digest.update(key.encode())
    print(digest.hexdigest())  # stops here


main()
