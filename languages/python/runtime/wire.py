"""The codec's hooks, which say how each value crosses that is not a built-in container or scalar.

`describe` gives a kind, a head, and the contents of a mutable copy. `revive` gets the first two.
"""

from __future__ import annotations

import sys

from . import copies, edge, failures, handles, mirrors, native, values
from .copies import CONTAINERS, Leak, contents_of, shared_numbers, spoiled
from .handles import handle_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Description = tuple[int, object, object]

REPLACED, READERS, OBJECT, CLASS, SHARED, INSTANCE, MEMBER, VALUE, EXCEPTION, CONSTANT = range(10)

_CONSTANTS = (NotImplemented, Ellipsis)
_IMMUTABLES: tuple[Any, ...] = (int, float, str, bytes, tuple, frozenset)
_FUNCTIONS = (type(lambda: 0), type(edge.Side().ask), type(len))
# Through these, the other side could reach any global.
_MACHINERY = ("frame", "code", "cell")

# What stands for a secret in the public world, by id.
unknowns: set[int] = set()
_keeps_exceptions = False


def install(side: edge.Side, keeps_exceptions: bool) -> None:
    global _keeps_exceptions
    edge.side, _keeps_exceptions = side, keeps_exceptions
    native.configure(describe, revive, copies.put_back, spoiled)


def describe(value: Any, is_plain: bool) -> Description:
    """It asks `type` and never `isinstance`, which a proxy of some framework's can fool."""
    identity, kind = id(value), type(value)
    if identity in unknowns:
        raise Leak
    copy = None if identity in handle_of else _describe_copy(value, kind, is_plain)
    if copy:
        if identity in spoiled:
            raise Leak
        return copy
    if is_plain:
        raise TypeError(f"a {kind.__name__} is not plain data")
    if identity in handle_of:
        return READERS, handle_of[identity], None
    if identity in shared_numbers:
        return SHARED, shared_numbers[identity], None
    if issubclass(kind, BaseException):
        if mirrors.ORIGIN in vars(value):
            return READERS, handle_of[id(vars(value)[mirrors.ORIGIN])], None
        return EXCEPTION, failures.describe(value, _keeps_exceptions), None
    if issubclass(kind, type):
        reference = mirrors.refer_to(value)
        is_own = not isinstance(reference, str) and reference[0] == mirrors.SENDERS
        return CLASS, (reference, handles.export(value) if is_own else None), None
    if kind.__module__ == "builtins":
        if kind.__name__ == "traceback":
            return REPLACED, None, None
        if kind.__name__ in _MACHINERY:
            raise TypeError(f"a {kind.__name__} cannot cross the enclave's boundary")
        if value is NotImplemented or value is Ellipsis:
            return CONSTANT, _CONSTANTS.index(value), None
    facts = _facts_of(value) if kind in _FUNCTIONS else None
    return OBJECT, (handles.export(value), mirrors.shape_of(kind), facts), None


def _facts_of(function: Any) -> tuple[Any, ...]:
    names = ("__name__", "__qualname__", "__module__", "__doc__")
    return tuple(getattr(function, name, None) for name in names)


def _describe_copy(value: Any, kind: Any, is_plain: bool) -> Description | None:
    if id(value) in spoiled and kind in CONTAINERS:
        raise Leak
    is_member = hasattr(kind, "_member_map_")
    if id(kind) in shared_numbers and not issubclass(kind, BaseException):
        if is_member:
            return MEMBER, (shared_numbers[id(kind)], value._value_), None
        if is_plain and not issubclass(kind, (*_IMMUTABLES, *CONTAINERS)):
            return None
        return INSTANCE, (shared_numbers[id(kind)], _immutable_part(value)), contents_of(value)
    number = values.NUMBERS.get((kind.__module__, kind.__name__))
    if number is not None:
        return _describe_value(value, number, is_plain)
    if issubclass(kind, _IMMUTABLES) and (is_plain or not issubclass(kind, (tuple, frozenset))):
        return REPLACED, _immutable_part(value), None
    if is_plain and issubclass(kind, CONTAINERS):
        return REPLACED, next(it for it in CONTAINERS if issubclass(kind, it))(value), None
    if kind in _FUNCTIONS or issubclass(kind, mirrors.Proxy):
        return None
    view = values.view_of(value)
    return None if view is None else _describe_buffer(view)


def _immutable_part(value: Any) -> object:
    """What the built-in base holds, whatever the class has overridden."""
    for base in _IMMUTABLES:
        if issubclass(type(value), base):
            is_collection = base in (tuple, frozenset)
            return base(base.__iter__(value)) if is_collection else base.__getnewargs__(value)[0]
    return None


def _describe_value(value: Any, number: int, is_plain: bool) -> Description:
    _, name, arguments_of, is_mutable = values.TYPES[number]
    if number <= values.ARRAY:
        return VALUE, (number, arguments_of(value)), values.as_bytes(memoryview(value))
    arguments = arguments_of(value)
    if name == "defaultdict" and is_plain:
        # Its factory is not data, unless a name stands for it.
        if value.default_factory not in mirrors.DATA_CLASSES:
            return REPLACED, dict(value), None
        arguments = (value.default_factory.__name__,)
    elif name in ("datetime", "time") and value.tzinfo is not None:
        # A zone's rules stay behind.
        zone = sys.modules["datetime"].timezone
        if type(value.tzinfo) is not zone and value.utcoffset() is not None:
            arguments = (*arguments[:-1], zone(value.utcoffset(), value.tzname() or ""))
    return VALUE, (number, arguments), contents_of(value) if is_mutable else None


def _describe_buffer(view: memoryview) -> Description:
    code = view.format.lstrip("@")
    if view.ndim == 0 or code == "?" or (view.ndim > 1 and view.nbytes == 0):
        return REPLACED, view.tolist(), None
    if view.ndim > 1:
        return REPLACED, values.rows_of(view), None
    if code not in "Bc":
        return VALUE, (values.ARRAY, (code,)), values.as_bytes(view)
    if view.readonly:
        return REPLACED, view.tobytes(), None
    return VALUE, (values.BYTEARRAY, ()), values.as_bytes(view)


def revive(kind: int, head: Any, is_filled: int) -> object:
    """The codec fills and numbers what the message says is filled, so that must be a new copy."""
    if is_filled != (kind == INSTANCE or (kind == VALUE and values.TYPES[head[0]][3])):
        raise ValueError("a message across the enclave's boundary is malformed")
    return _REVIVERS[kind](head)


def _revive_object(head: tuple[Any, ...]) -> object:
    handle, shape, facts = head
    proxy = handles.arrived_again(handle)
    if proxy is None:
        proxy = facts and edge.side.function_for(handle, facts)
        proxy = handles.adopt(handle, proxy or object.__new__(mirrors.mirror_of(shape)))
    return proxy


def _revive_class(head: tuple[Any, ...]) -> object:
    reference, handle = head
    kind = mirrors.class_at(reference)
    if handle is not None and isinstance(kind, mirrors.Mirror):
        handle_of[id(kind)] = handle
    return kind


def _revive_instance(head: tuple[Any, ...]) -> object:
    number, part = head
    kind = mirrors.shared_at(number)
    base: Any = next((it for it in (*_IMMUTABLES, *CONTAINERS) if issubclass(kind, it)), object)
    if hasattr(kind, "_member_map_"):
        raise TypeError("an enumeration has only its own members")
    return base.__new__(kind, part) if base in _IMMUTABLES else base.__new__(kind)


def _revive_member(head: tuple[Any, ...]) -> object:
    kind = mirrors.shared_at(head[0])
    if not hasattr(kind, "_member_map_"):
        raise TypeError("only an enumeration has members")
    return kind(head[1])


def _revive_value(head: tuple[Any, ...]) -> object:
    number, arguments = head
    if values.TYPES[number][1] == "defaultdict" and isinstance(arguments[0], str):
        arguments = (mirrors.class_at(arguments[0]),)
    return values.make(number, arguments)


_REVIVERS: dict[int, Any] = {
    READERS: handles.own,
    OBJECT: _revive_object,
    CLASS: _revive_class,
    SHARED: mirrors.shared_at,
    INSTANCE: _revive_instance,
    MEMBER: _revive_member,
    VALUE: _revive_value,
    EXCEPTION: failures.revive,
    CONSTANT: _CONSTANTS.__getitem__,
}
