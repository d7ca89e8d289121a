"""Stands in for the module `posix`, which much of the standard library imports through `os`."""

from __future__ import annotations

from .api import random

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

_ENOSYS = 38

_have_functions: list[str] = []
environ: dict[bytes, bytes] = {}
error = OSError
urandom = random


def _refuse(*_: object, **__: object) -> NoReturn:
    raise OSError(_ENOSYS, "a library in the enclave cannot use the operating system")


def uname() -> tuple[str, ...]:
    return "Linux", "enclave", "0", "0", "x86_64"


def cpu_count() -> int:
    return 1


def fspath(path: Any) -> Any:
    if isinstance(path, (str, bytes)):
        return path
    if not hasattr(type(path), "__fspath__"):
        raise TypeError(f"expected str, bytes or os.PathLike object, not {type(path).__name__}")
    return path.__fspath__()


_REFUSED = ["close", "fstat", "getcwd", "getpid", "listdir", "lstat", "mkdir", "open", "putenv"]
_REFUSED += [
    "read",
    "readlink",
    "remove",
    "rename",
    "scandir",
    "stat",
    "unlink",
    "unsetenv",
    "write",
]
globals().update(dict.fromkeys(_REFUSED, _refuse))

__all__ = ["cpu_count", "environ", "error", "fspath", "uname", "urandom"]
__all__ += _REFUSED
