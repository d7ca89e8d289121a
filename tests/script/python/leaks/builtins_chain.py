"""Built-ins that take it apart."""

import os

import cleave

key = cleave.secret(os.environ["SECRET"])


print(sum(map(ord, sorted(key)[:3])))  # stops here
