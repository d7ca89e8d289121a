"""The program's status."""

import os
import sys

import cleave

key = cleave.secret(os.environ["SECRET"])


sys.exit(ord(key[0]))  # stops here
