"""The contents of the mutable objects that cross by copy, as tuples.

One form serves to fill a new copy, to see whether a call has changed it, and to copy that back.
"""

from __future__ import annotations

from _collections import deque  # type: ignore[import-not-found]

from .native import same

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Contents = tuple[Any, ...]

CONTAINERS = (list, dict, set, deque)

# The functions and classes that both sides define, by their numbers, and the numbers by id.
shared: dict[int, Any] = {}
shared_numbers: dict[int, int] = {}

# The containers whose contents the public world no longer knows, by id.
spoiled: dict[int, object] = {}


class Leak(BaseException):
    """The public world has met the unknown in a message."""


def share(module: int, step: int, value: object) -> None:
    number = step << 16 | module
    shared[number], shared_numbers[id(value)] = value, number


def contents_of(value: Any) -> Contents:
    kind = type(value)
    if kind is list:
        return tuple(value)
    if id(kind) in shared_numbers:
        return _contents_of_instance(value)
    if issubclass(kind, CONTAINERS):
        return _items_of(value)
    return (memoryview(value).tobytes(),)


def put_back(value: Any, contents: Contents) -> None:
    kind = type(value)
    if id(kind) in shared_numbers:
        _fill_instance(value, contents)
    elif issubclass(kind, CONTAINERS):
        _set_items(value, contents)
    else:
        _set_bytes(value, *contents)


def changes(values: list[Any], before: list[Contents]) -> tuple[tuple[int, Contents], ...]:
    found = []
    for number, old in enumerate(before):
        value = values[number]
        if id(value) in spoiled:
            raise Leak
        # A large buffer is usually unchanged, and then not worth another copy.
        if len(old) == 1 and _is_buffer(type(value)) and same(old[0], memoryview(value)):
            continue
        if not same(old, new := contents_of(value)):
            found.append((number, new))
    return tuple(found)


def _is_buffer(kind: type) -> bool:
    return id(kind) not in shared_numbers and not issubclass(kind, CONTAINERS)


def _container_of(value: Any) -> Any:
    """The nearest class that is not the script's, so that none of its methods run."""
    return next(it for it in type(value).__mro__ if id(it) not in shared_numbers)


def _items_of(value: Any) -> Contents:
    base = _container_of(value)
    if issubclass(base, dict):
        return (*base.keys(value), *base.values(value))
    return tuple(base.__iter__(value))


def _set_items(value: Any, items: Contents) -> None:
    base = _container_of(value)
    base.clear(value)
    if issubclass(base, dict):
        half = len(items) // 2
        for key, item in zip(items[:half], items[half:], strict=True):
            base.__setitem__(value, key, item)
    elif issubclass(base, set):
        base.update(value, items)
    else:
        base.extend(value, items)


def _set_bytes(value: Any, data: bytes) -> None:
    if type(data) is not bytes:
        raise TypeError("the contents of a buffer are bytes")
    with memoryview(value) as view:
        if view.nbytes == len(data):
            if view.readonly or not view.c_contiguous:
                raise TypeError(
                    "a change cannot be copied back into an array that has gaps or is read-only"
                )
            if data:
                view.cast("B")[:] = data
            return
    if not hasattr(value, "extend"):
        raise TypeError(f"a change of size cannot be copied back into a {type(value).__name__}")
    del value[:]
    (value.extend if isinstance(value, bytearray) else value.frombytes)(data)


class _Slotted:
    __slots__ = ("slot",)


def _slots_of(kind: type) -> dict[str, Any]:
    slot_type = type(vars(_Slotted)["slot"])
    own = (vars(it).items() for it in reversed(kind.__mro__) if "__slots__" in vars(it))
    return {name: it for items in own for name, it in items if type(it) is slot_type}


def _contents_of_instance(value: Any) -> Contents:
    """The number of its fields, their names, their values, and its items if it is a container."""
    kind = type(value)
    fields = dict(vars(value)) if kind.__dictoffset__ else {}
    if hasattr(kind, "__slots__"):
        for name, slot in _slots_of(kind).items():
            try:
                fields[name] = slot.__get__(value)
            except AttributeError:
                continue
    items = _items_of(value) if issubclass(kind, CONTAINERS) else ()
    return (len(fields), *fields, *fields.values(), *items)


def _fill_instance(value: Any, contents: Contents) -> None:
    kind, count = type(value), contents[0]
    fields = dict(zip(contents[1 : 1 + count], contents[1 + count : 1 + 2 * count], strict=True))
    if hasattr(kind, "__slots__"):
        for name, slot in _slots_of(kind).items():
            slot.__set__(value, fields.get(name))
            if fields.pop(name, slot) is slot:
                slot.__delete__(value)
    if kind.__dictoffset__:
        # A field must not hide a method, or the sender would choose what the method does.
        if any(type(getattr(kind, name, None)) is type(share) for name in fields):
            raise TypeError(f"a {kind.__name__} cannot cross with a field that hides a method")
        vars(value).clear()
        vars(value).update(fields)
    if issubclass(kind, CONTAINERS):
        _set_items(value, contents[1 + 2 * count :])
