"""Proxies of the other side's objects. Each of its classes has a **mirror** here.

An object crosses with the number of its class's **shape**, which the reader asks about once. A
shape alone does not let it call the class: that takes a handle.
"""

from __future__ import annotations

import builtins

from . import edge
from .copies import shared, shared_numbers
from .edge import CALL, DESCRIBE, GET, METHOD
from .handles import handle_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    # A built-in name, or a kind below and a number.
    Reference = str | tuple[int, int]

SHARED, SENDERS, READERS = range(3)

_OPERATORS = "add sub mul matmul truediv floordiv mod pow lshift rshift and or xor"
_OTHERS = """
    abs bool bytes call ceil complex contains delitem divmod enter eq exit float floor format fspath
    ge getitem gt hash index int invert iter le len lt ne neg next pos rdivmod repr reversed round
    setitem str trunc
"""
# No other special method is ever forwarded.
SPECIALS = sorted(
    [f"__{side}{name}__" for name in _OPERATORS.split() for side in ("", "r", "i")]
    + [f"__{name}__" for name in _OTHERS.split()]
)

DATA_CLASSES = (bool, bytearray, bytes, complex, dict, float, frozenset, int, list, set, str, tuple)
_BUILT_IN = {
    name: it
    for name, it in vars(builtins).items()
    if isinstance(it, type) and (it in DATA_CLASSES or issubclass(it, BaseException))
}

# An exception's copy keeps a proxy of the original under this name, and its text.
ORIGIN, TEXT = "__cleave_origin__", "__cleave_text__"

_shapes: list[type] = []
_shape_numbers: dict[int, int] = {}
_mirrors: dict[int, type] = {}
_mirrored_shapes: dict[int, int] = {}


def refer_to(kind: type) -> Reference:
    if id(kind) in shared_numbers:
        return SHARED, shared_numbers[id(kind)]
    if _BUILT_IN.get(kind.__name__) is kind:
        return kind.__name__
    if id(kind) in _mirrored_shapes:
        return READERS, _mirrored_shapes[id(kind)]
    return SENDERS, shape_of(kind)


def class_at(reference: Reference) -> Any:
    if isinstance(reference, str):
        return _BUILT_IN[reference]
    whose, number = reference
    if whose == SENDERS:
        return mirror_of(number)
    if whose == SHARED:
        return shared_at(number)
    if not issubclass(_shapes[number], BaseException):
        raise TypeError(
            f"{edge.side.other} has not been given the class {_shapes[number].__name__}"
        )
    return _shapes[number]


def shared_at(number: int) -> Any:
    if number not in shared:
        raise TypeError("a function or class has crossed before both sides have defined it")
    return shared[number]


def shape_of(kind: type) -> int:
    if id(kind) not in _shape_numbers:
        _shape_numbers[id(kind)] = len(_shapes)
        _shapes.append(kind)
    return _shape_numbers[id(kind)]


def _describe(_: int, number: int) -> object:
    kind = _shapes[number]
    if issubclass(kind, BaseException):
        bases = [it for it in kind.__bases__ if issubclass(it, BaseException)]
        return _names_of(kind), tuple(map(refer_to, bases)), None
    bases = [it for it in kind.__bases__ if edge.side.is_scripts(it.__module__)]
    references = tuple((SENDERS, shape_of(it)) for it in bases)
    return _names_of(kind), references, tuple(edge.side.methods_of(kind))


def _names_of(kind: type) -> tuple[str, str]:
    return str(kind.__module__), kind.__qualname__


edge.handlers[DESCRIBE] = _describe


def mirror_of(shape: int) -> Any:
    if shape not in _mirrors:
        (module, name), references, methods = edge.side.ask(DESCRIBE, shape)
        found = _library_exception(module, name) if methods is None else None
        _mirrors[shape] = found or _make_mirror(shape, (module, name), references, methods)
    return _mirrors[shape]


def _library_exception(module: str, name: str) -> type | None:
    """Both sides have their own, and `except` must match it."""
    found = None if edge.side.is_scripts(module) else getattr(edge.side.library(module), name, None)
    return found if isinstance(found, type) and issubclass(found, BaseException) else None


def _make_mirror(
    shape: int, names: tuple[str, str], references: tuple[Reference, ...], methods: Any
) -> type:
    bases = tuple(map(class_at, references))
    space: dict[str, Any] = {"__module__": names[0], "__qualname__": names[1]}
    if methods is None:
        space |= {"__getattr__": _ask_origin, "__str__": lambda it: vars(it).get(TEXT, "")}
    elif all(issubclass(it, Proxy) for it in bases):
        bases = bases or (Proxy,)
        space |= {name: _forwarder(name) for name in methods if _may_forward(name)}
        space["__slots__"] = ()
    else:
        raise TypeError("the base of a proxy must be a proxy")
    mirror = type.__new__(Mirror, names[1].rpartition(".")[2], bases, space)
    _mirrored_shapes[id(mirror)] = shape
    edge.side.on_mirror(mirror)
    return mirror


def _may_forward(name: str) -> bool:
    return name in SPECIALS or not name.startswith("__")


def _forwarder(name: str) -> Callable[..., Any]:
    def method(self: object, /, *arguments: object, **keywords: object) -> Any:
        return edge.side.ask(METHOD, handle_of[id(self)], name, arguments, keywords or None)

    method.__name__ = method.__qualname__ = name
    return method


def _get(proxy: object, name: str) -> Any:
    # Libraries probe for such names, and would take the answers for this side's own.
    is_probe = name.startswith("__") and name not in ("__name__", "__qualname__")
    if is_probe or id(proxy) not in handle_of:
        raise AttributeError(f"this proxy of an object of {edge.side.other} has no {name!r}")
    return edge.side.ask(GET, handle_of[id(proxy)], name)


def _ask_origin(error: BaseException, name: str) -> Any:
    return _get(vars(error).get(ORIGIN), name)


class Mirror(type):
    """The class of mirrors."""

    def __new__(cls, name: str, *_: Any) -> Any:
        raise TypeError(f"{name} cannot derive from a class of {edge.side.other}")

    def __call__(cls, /, *arguments: object, **keywords: object) -> Any:
        if id(cls) not in handle_of:
            raise TypeError(f"{edge.side.other} has not given out the class {cls.__name__}")
        return edge.side.ask(CALL, handle_of[id(cls)], arguments, keywords or None)

    def __getattr__(cls, name: str) -> Any:
        return _get(cls, name)

    def __setattr__(cls, name: str, value: object) -> None:
        edge.side.set_attribute(handle_of.get(id(cls), 0), name, value)


class Proxy:
    """The base of mirrors, other than those of exceptions."""

    __slots__ = ("__weakref__",)

    def __getattr__(self, name: str) -> Any:
        return _get(self, name)

    def __setattr__(self, name: str, value: object) -> None:
        edge.side.set_attribute(handle_of[id(self)], name, value)

    def __delattr__(self, name: str) -> None:
        edge.side.set_attribute(handle_of[id(self)], name)

    # Neither of these two may show an address, which differs between the worlds.
    def __hash__(self) -> int:
        return handle_of[id(self)]

    def __repr__(self) -> str:
        return f"<{type(self).__qualname__} of {edge.side.other}>"

    def __reduce_ex__(self, protocol: object) -> Any:
        raise TypeError(f"an object of {edge.side.other} cannot be copied or pickled")
