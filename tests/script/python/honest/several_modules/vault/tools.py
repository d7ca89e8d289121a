def checksum(data):
    total = 0
    for byte in data:
        total = (total * 31 + byte) % 65521
    return total
