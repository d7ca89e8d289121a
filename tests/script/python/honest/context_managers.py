from contextlib import contextmanager, suppress

import cleave

key = cleave.secret(int("9"))


@contextmanager
def section(title):
    print("begin", title)
    yield title.upper()
    print("end", title)


def work():
    with section("one") as title, suppress(ZeroDivisionError):
        print(title, cleave.declassify(key + 1))
        print(1 // 0)


work()
