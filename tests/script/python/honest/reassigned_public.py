import hashlib
import sched

import cleave

key = cleave.secret(bytes(4))


def digest(text):
    result = hashlib.sha256(key)
    result.update(text.encode())
    result = cleave.declassify(result.hexdigest())
    return result[:8].upper()


def main():
    print(digest("a"), sched.scheduler().empty())


main()
