"""Where `sealed` keeps a secret without an enclave: JSON, in a file that only its owner reads."""

import json
import os
import tempfile
from array import array
from collections import Counter, OrderedDict, deque
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any
from uuid import UUID

Form = tuple[Callable[[Any], Any], Callable[[Any], Any]]


def _items(kind: Callable[[Any], Any]) -> Form:
    return lambda it: [_to_json(part) for part in it], lambda it: kind(map(_from_json, it))


def _pairs(kind: Callable[[Any], Any]) -> Form:
    write, read = _items(lambda pairs: kind(dict(pairs)))
    return lambda it: write(it.items()), read


# A class comes before its bases.
FORMS: dict[type, Form] = {
    bool: (int, bool),
    int: (hex, lambda it: int(it, 16)),
    float: (float.hex, float.fromhex),
    str: (str.__str__, str),
    type(None): (lambda _: 0, lambda _: None),
    bytes: (bytes.hex, bytes.fromhex),
    bytearray: (bytearray.hex, bytearray.fromhex),
    array: (
        lambda it: [it.typecode, bytes(it).hex()],
        lambda it: array(it[0], bytes.fromhex(it[1])),
    ),
    timedelta: (lambda it: [it.days, it.seconds, it.microseconds], lambda it: timedelta(*it)),
    **{kind: (str, kind) for kind in (complex, Decimal, Fraction, UUID)},
    **{kind: (kind.isoformat, kind.fromisoformat) for kind in (datetime, date, time)},
    **{kind: _pairs(kind) for kind in (Counter, OrderedDict, dict)},
    **{kind: _items(kind) for kind in (list, tuple, set, frozenset, deque)},
}
READERS = {kind.__name__: read for kind, (_, read) in FORMS.items()}


def _to_json(value: object) -> list[object]:
    for kind, (write, _) in FORMS.items():
        if isinstance(value, kind):
            return [kind.__name__, write(value)]
    raise TypeError(f"without an enclave, sealed cannot keep a {type(value).__name__}")


def _from_json(entry: list[Any]) -> object:
    name, content = entry
    return READERS[name](content)


def create(path: str, value: object) -> None:
    """It never replaces a file, and nobody sees half of one."""
    text = json.dumps(_to_json(value))
    with tempfile.NamedTemporaryFile("w", dir=Path(path).parent) as draft:
        draft.write(text)
        draft.flush()
        os.fsync(draft.fileno())
        with suppress(FileExistsError):
            os.link(draft.name, path)


def read(path: str) -> object:
    try:
        return _from_json(json.loads(Path(path).read_bytes()))
    except (ValueError, TypeError, LookupError, ArithmeticError):
        raise OSError(f"{path} is damaged, or was not written by cleave.sealed") from None
