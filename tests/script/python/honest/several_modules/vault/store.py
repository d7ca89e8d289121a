import settings
from cleave import declassify, secret

from .tools import checksum

password = secret(str.encode("abc"))


def check(guess):
    return declassify(checksum(password * settings.ROUNDS) == checksum(guess.encode() * 3))
