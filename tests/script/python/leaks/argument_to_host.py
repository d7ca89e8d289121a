"""An argument of a function that only the host has."""

import os
import sys

import cleave

key = cleave.secret(os.environ["SECRET"])


sys.stdout.write(key)  # stops here
