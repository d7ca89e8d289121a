lazy import json
lazy import sys
lazy from os import linesep

import cleave

type Row = list[int]


class Stack[T]:
    def __init__(self, rows: list[Row], key: Undefined | None = None):  # noqa: F821
        self.rows = [cleave.secret(row) for row in rows]

    def flatten[U](self, extra: U) -> list[T | U]:
        return cleave.declassify([*(*row for row in self.rows), extra])


def merge(parts):
    try:
        merged = {**part for part in parts}
    except TypeError, KeyError:
        return None
    hidden = cleave.secret(merged)
    sys.stdout.write(f"{json.dumps({'size': len(merged)})}{linesep}")
    return [*part for part in parts], cleave.declassify(sum(hidden.values()))


def greet(name):
    return [part for part in t"hello {name}" if isinstance(part, str)], frozendict(a=1)


print(Stack([[1, 2], [3]]).flatten("x"), merge([{"a": 0.1}, {"b": 0.2, "c": 0.3}]), merge([1]))
print(greet("you"))
