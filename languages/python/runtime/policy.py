"""What the host may do with an object of the enclave's. The host can send any request at all."""

from __future__ import annotations

from . import edge, stops
from .handles import give_back, own
from .mirrors import SPECIALS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# The names that the host's part of the script uses as attributes.
members: set[str] = set()

_NAMES = ("__name__", "__qualname__")
# The special methods that work on an object of a library's class too.
_PROTOCOLS = frozenset(
    f"__{name}__"
    for name in ("bool", "call", "contains", "enter", "exit", "getitem", "iter", "len", "next")
)
_FUNCTION, _GENERATOR = type(own), type(it for it in "")

_methods: dict[type, frozenset[str]] = {}


def methods_of(kind: type) -> frozenset[str]:
    if kind not in _methods:
        found = {
            name: (base, it) for base in kind.__mro__[-2::-1] for name, it in vars(base).items()
        }
        allowed = {name for name, (base, it) in found.items() if _is_method(name, base, it)}
        if kind is _GENERATOR:
            allowed |= {"send", "throw", "close"}
        _methods[kind] = frozenset(() if issubclass(kind, type) else allowed)
    return _methods[kind]


def _is_method(name: str, base: type, value: object) -> bool:
    if not name.startswith("__"):
        return name in members and type(value) is _FUNCTION
    is_open = name in _PROTOCOLS or edge.side.is_scripts(base.__module__)
    return name in SPECIALS and is_open and value is not None


def _refuse(target: object, name: str) -> AttributeError:
    kind = type(target).__name__
    return AttributeError(f"the host may not use {name!r} of a {kind} in the enclave")


def call(_: int, handle: int, arguments: Any, keywords: Any) -> object:
    target = own(handle)
    try:
        return target(*arguments, **keywords) if keywords else target(*arguments)
    finally:
        stops.served[0] = target


def call_method(_: int, handle: int, name: str, arguments: Any, keywords: Any) -> object:
    target = own(handle)
    if type(name) is not str or name not in methods_of(type(target)):
        raise _refuse(target, name)
    method = getattr(target, name)
    try:
        return method(*arguments, **keywords) if keywords else method(*arguments)
    finally:
        stops.served[0] = target if name == "__next__" and type(target) is _GENERATOR else method


def get(_: int, handle: int, name: str) -> object:
    target = own(handle)
    is_member = type(name) is str and name in members and not name.startswith("__")
    if not is_member and not (type(name) is str and name in _NAMES):
        raise _refuse(target, name)
    declared = getattr(type(target), name, None)
    try:
        return getattr(target, name)
    finally:
        stops.served[0] = declared.fget if type(declared) is property else type(target)


def drop(_: int, dropped: Any) -> None:
    for handle, arrivals in dropped:
        give_back(handle, arrivals)
