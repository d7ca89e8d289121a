from array import array

import cleave

pad = cleave.secret(bytes(range(1, 8)))


def mask(data):
    return cleave.declassify(bytes(byte ^ pad[i % len(pad)] for i, byte in enumerate(data)))


def scale(numbers):
    return cleave.declassify(array("d", (number * pad[2] for number in numbers)))


data = bytes(range(256)) * 400
print(mask(mask(data)) == data, mask(bytearray(b"abc")), sum(scale(array("d", range(50_000)))))
