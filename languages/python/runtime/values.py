"""The types beyond the codec's own that cross by copy: buffers, and some of the standard library's.

The list is fixed, so that a message can make its reader call no other constructor.
"""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def _fields(*names: str) -> Callable[[Any], tuple[Any, ...]]:
    return lambda value: tuple(getattr(value, name) for name in names)


_DAY, _TIME = ("year", "month", "day"), ("hour", "minute", "second", "microsecond", "tzinfo")

# The module, the class, the arguments that make one, and whether it has contents to fill in.
TYPES: list[tuple[str, str, Callable[[Any], tuple[Any, ...]], bool]] = [
    ("builtins", "bytearray", _fields(), True),
    ("array", "array", _fields("typecode"), True),
    ("builtins", "complex", _fields("real", "imag"), False),
    ("builtins", "range", _fields("start", "stop", "step"), False),
    ("builtins", "slice", _fields("start", "stop", "step"), False),
    ("collections", "Counter", _fields(), True),
    ("collections", "OrderedDict", _fields(), True),
    ("collections", "defaultdict", _fields("default_factory"), True),
    ("collections", "deque", lambda it: ((), it.maxlen), True),
    ("datetime", "date", _fields(*_DAY), False),
    ("datetime", "datetime", _fields(*_DAY, *_TIME), False),
    ("datetime", "time", _fields(*_TIME), False),
    ("datetime", "timedelta", _fields("days", "seconds", "microseconds"), False),
    ("datetime", "timezone", lambda it: it.__getinitargs__(), False),
    ("decimal", "Decimal", lambda it: (str(it),), False),
    ("fractions", "Fraction", _fields("numerator", "denominator"), False),
    ("uuid", "UUID", _fields("hex"), False),
]
NUMBERS = {(module, name): number for number, (module, name, _, _) in enumerate(TYPES)}
BYTEARRAY, ARRAY = range(2)

TYPECODES = frozenset("bBhHiIlLqQfd")


def make(number: int, arguments: tuple[Any, ...]) -> object:
    module, name, _, _ = TYPES[number]
    try:
        __import__(module)
    except ImportError:
        raise TypeError(f"a {name} cannot cross, as the script does not import {module}") from None
    return getattr(sys.modules[module], name)(*arguments)


def view_of(value: Any) -> memoryview | None:
    """None unless it is a buffer of numbers."""
    try:
        view = memoryview(value)
    except (TypeError, ValueError, BufferError):
        return None
    return view if view.format.lstrip("@") in TYPECODES | {"?", "c"} else None


def as_bytes(view: memoryview) -> memoryview:
    return view.cast("B") if view.c_contiguous and view.nbytes else memoryview(view.tobytes())


def rows_of(view: memoryview) -> list[Any]:
    """Nested lists of one-dimensional views, through which changes reach the original."""
    code: Any = view.format
    shape = view.shape or ()
    flat = as_bytes(view).cast(code)
    rows: list[Any] = [flat[at : at + shape[-1]] for at in range(0, len(flat), shape[-1])]
    for size in reversed(shape[1:-1]):
        rows = [rows[at : at + size] for at in range(0, len(rows), size)]
    return rows
