import hashlib
import io
import struct

import cleave

KEY = cleave.secret(hashlib.sha256(b"seed").digest())


def keystream(key, nonce):
    counter = 0
    while True:
        yield from hashlib.sha256(key + nonce + struct.pack(">Q", counter)).digest()
        counter += 1


def crypt(data, nonce):
    out = bytearray()
    for byte, pad in zip(data, keystream(KEY, nonce), strict=False):
        out.append(byte ^ pad)
    return cleave.declassify(bytes(out))


def pack(messages):
    buffer = io.BytesIO()
    for number, message in enumerate(messages):
        body = crypt(message.encode(), bytes([number]))
        buffer.write(struct.pack("B", len(body)))
        buffer.write(body)
    return buffer.getvalue()


packed = pack(["attack", "at dawn"])
print(packed.hex(), crypt(packed[1:7], b"\0"))
