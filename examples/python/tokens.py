"""Signs and verifies HS256 tokens. The key is provisioned into the enclave; Flask is outside."""

import base64
import hmac
import json
import os
import sys

import cleave
from flask import Flask, request
from flask.typing import ResponseReturnValue
from werkzeug.serving import make_server

# The hash of the one public key whose holder may deliver the secret. It is measured.
OWNER = "0000000000000000000000000000000000000000000000000000000000000000"

key = cleave.provisioned("token-key", OWNER, listen=os.environ.get("PROVISION", "127.0.0.1:7000"))


def encode(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def mac(text: str) -> str:
    return encode(hmac.digest(key, text.encode(), "sha256"))


def sign(claims: object) -> str:
    parts = ({"alg": "HS256", "typ": "JWT"}, claims)
    text = ".".join(encode(json.dumps(it, separators=(",", ":")).encode()) for it in parts)
    return f"{text}.{cleave.declassify(mac(text))}"


def verify(token: str) -> object:
    """Returns a token's claims, or None. Only whether the signature is right leaves."""
    text, _, signature = token.rpartition(".")
    if not token.isascii() or not cleave.declassify(hmac.compare_digest(signature, mac(text))):
        return None
    return json.loads(base64.urlsafe_b64decode(text.partition(".")[2] + "=="))


app = Flask(__name__)


@app.post("/sign")
def serve_sign() -> ResponseReturnValue:
    return {"token": sign(request.json)}


@app.post("/verify")
def serve_verify() -> ResponseReturnValue:
    if (claims := verify(str(request.get_json()["token"]))) is None:
        return {"error": "the signature is wrong"}, 401
    return {"claims": claims}


if __name__ == "__main__":
    server = make_server("127.0.0.1", int([*sys.argv, "8000"][1]), app, threaded=True)
    print(f"listening on port {server.port}", flush=True)
    server.serve_forever()
