import base64
import hashlib
import hmac
import json

import cleave

key = cleave.secret(bytes(range(32)))


def encode(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def sign(claims):
    body = encode(json.dumps(claims, sort_keys=True).encode())
    tag = encode(hmac.new(key, body.encode(), hashlib.sha256).digest())
    return f"{body}.{cleave.declassify(tag)}"


def verify(token):
    body, _, tag = token.partition(".")
    wanted = encode(hmac.digest(key, body.encode(), "sha256"))
    return cleave.declassify(hmac.compare_digest(wanted, tag))


token = sign({"sub": "ada", "roles": ["a", "b"]})
print(token, verify(token), verify(token + "x"), encode(b"public"))
