"""Marks a script's secrets, so that `cleave build` can keep them in an enclave.

Under plain `python` the script runs as it is, and nothing is protected. A built script has its own
copy of these functions.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False  # Importing `typing` would slow the start of every script.
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, overload

__all__ = ["LeakError", "declassify", "provisioned", "random", "sealed", "secret"]

_SCALARS = frozenset({bool, int, float, str, bytes, type(None)})
_VALUES = {
    "builtins": ("int", "float", "complex", "str", "bytes", "range", "slice"),
    "datetime": ("date", "time", "timedelta", "timezone"),
    "decimal": ("Decimal",),
    "enum": ("Enum",),
    "fractions": ("Fraction",),
    "uuid": ("UUID",),
}


class LeakError(Exception):
    """The enclave has stopped for good. The text has the file, the line and the cause."""


def secret[T](value: T) -> T:
    """A copy of plain data, which stays in the enclave with all that is computed from it."""
    if value is None or not _is_plain(value):
        raise TypeError(
            "secret takes numbers, booleans, strings, bytes, and lists, tuples, sets and dicts "
            "of them"
        )
    if type(value) in _SCALARS:
        return value
    if isinstance(value, memoryview):
        return bytes(value) if value.format == "B" else value.tolist()  # type: ignore[return-value]
    from copy import deepcopy

    return deepcopy(value)


def declassify[T](value: T) -> T:
    """Lets plain data that depends on a secret leave the enclave. Returns the same value."""
    if type(value) not in _SCALARS and not _is_plain(value):
        raise TypeError("declassify takes plain data, of up to 1 GiB and 500 levels")
    return value


def random(size: int = 32) -> bytes:
    """Secret random bytes."""
    return os.urandom(size)


if TYPE_CHECKING:

    @overload
    def sealed(file: str | os.PathLike[str]) -> bytes: ...
    @overload
    def sealed[T](file: str | os.PathLike[str], make: Callable[[], T]) -> T: ...


def sealed(file: str | os.PathLike[str], make: Callable[[], object] = random) -> object:
    """The secret that is kept sealed in `file`. If there is no such file, `make()` gives it.

    Under plain `python` it is kept unsealed, in `file + ".plain"`.
    """
    from . import _plain_file

    path = os.fspath(file) + ".plain"
    if not os.path.exists(path):  # noqa: PTH110
        _plain_file.create(path, secret(make()))
    return _plain_file.read(path)


def provisioned(name: str, owner: str, listen: str = "127.0.0.1:7000") -> bytes:
    """The bytes that `cleave provision` delivers to `listen`, from the caller whose key hash is
    `owner`, in 64 hexadecimal digits.

    Under plain `python` they are read from the file `name` in `$CLEAVE_SECRETS`, or in `secrets/`.
    """
    from pathlib import Path

    if not isinstance(owner, str) or len(owner) != 64 or owner.strip("0123456789abcdefABCDEF"):
        raise ValueError("owner must be the 64 hexadecimal digits of a caller's key hash")
    path = Path(os.environ.get("CLEAVE_SECRETS", "secrets"), name)
    try:
        return path.read_bytes()
    except FileNotFoundError as error:
        text = f"without an enclave, the secret {name!r} must be in a file (see CLEAVE_SECRETS)"
        raise FileNotFoundError(error.errno, text, str(path)) from None


def _is_plain(value: object) -> bool:
    waiting: list[Any] = [value]
    seen = set()
    while waiting:
        it = waiting.pop()
        if id(it) in seen:
            continue
        seen.add(id(it))
        if isinstance(it, dict):
            waiting += (part for pair in it.items() for part in pair if type(part) not in _SCALARS)
        elif isinstance(it, (list, tuple, set, frozenset, *_classes("collections", ("deque",)))):
            waiting += (part for part in it if type(part) not in _SCALARS)  # type: ignore[attr-defined]
        elif not _is_single_value(it):
            return False
    return True


def _is_single_value(value: object) -> bool:
    if any(isinstance(value, _classes(module, names)) for module, names in _VALUES.items()):
        return True
    try:
        return value is None or memoryview(value).format != "O"  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return False


def _classes(module: str, names: tuple[str, ...]) -> tuple[type, ...]:
    """A module that has not been imported has no instances."""
    loaded = sys.modules.get(module)
    return tuple(getattr(loaded, name) for name in names) if loaded else ()
