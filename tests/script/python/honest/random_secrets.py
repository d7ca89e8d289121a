import os
import random
import secrets

import cleave

random.seed(4)
key = cleave.random(16)


def facts():
    nonce = cleave.declassify(os.urandom(12))
    sizes = cleave.declassify([len(key), len(secrets.token_bytes(5)), key != cleave.random(16)])
    return len(nonce), sizes, cleave.declassify(random.randrange(1000))


print(facts())
