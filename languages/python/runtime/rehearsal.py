"""What the public world's code calls, to go on without the secrets. It is not trusted to keep one:
docs/script-design.md says why."""

import _operator
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any, NoReturn

    Shape = tuple["Shape", ...]
    Getter = Callable[[], Any]
    Place = tuple[Any, Any, Any]

EVERY = "*"
FEWEST_TO_SWEEP = 64


class Unknown(BaseException):
    """Something has been asked of the unknown."""


class Stop(BaseException):
    """A secret decides whether this line crosses the boundary."""

    def __init__(self, path: str, line: int) -> None:
        self.path, self.line = path, line


def stop(path: str, line: int) -> "NoReturn":
    raise Stop(path, line)


def _refuse(*given: object, **named: object) -> "NoReturn":
    raise Unknown


class _Placeholder:
    __slots__ = ()


_ARITHMETIC = [
    *("add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "divmod", "pow", "lshift"),
    *("rshift", "and", "xor", "or"),
]
_USES = [
    *("bool", "len", "iter", "contains", "getitem", "setitem", "delitem", "getattr", "call", "str"),
    *("repr", "format", "bytes", "hash", "int", "float", "index", "neg", "pos", "abs", "invert"),
    *("round", "eq", "ne", "lt", "le", "gt", "ge"),
]
for _name in [*_USES, *_ARITHMETIC, *(f"r{it}" for it in _ARITHMETIC)]:
    setattr(_Placeholder, f"__{_name}__", _refuse)

UNKNOWN: "Any" = _Placeholder()
# A secret as it was made, which is known not to be None.
FRESH: "Any" = _Placeholder()

spoiled: "dict[int, object]" = {}
last_return: "list[Any]" = ["", 0]
# Calls of these are made even with unknown arguments.
TRANSPARENT: "set[type]" = set()
transparent: "set[Callable[..., Any]]" = set()

_Function, _Method, _Builtin = type(stop), type(Stop("", 0).__init__), type(len)  # type: ignore[misc]
_IMMUTABLE = (str, bytes, int, float, complex, range, frozenset, type, type(None), type(sys))
_STORES = {"append", "appendleft", "insert", "setdefault", "get", "pop"}
_CHANGES = {"add", "discard", "extend", "extendleft", "remove", "sort", "update", "write", *_STORES}
_CHANGES.remove("get")
_CARRIERS = {"dict", "SimpleNamespace", "partial", "setattr"}
_sweep_at = FEWEST_TO_SWEEP


def is_unknown(value: object) -> bool:
    return type(value) is _Placeholder or id(value) in spoiled


def _parts(value: "Any") -> "Iterable[Any]":
    kind = type(value)
    if issubclass(kind, dict):
        return [*dict.values(value)]
    if issubclass(kind, list | tuple | set) or kind.__name__ == "deque":
        return [*value]
    if kind in TRANSPARENT or issubclass(kind, (*_IMMUTABLE, _Function, _Placeholder)):
        return ()
    return [*getattr(value, "__dict__", {}).values()]


def _walk(roots: "Iterable[Any]") -> "Iterator[Any]":
    seen, pending = set(), [*roots]
    while pending:
        value = pending.pop()
        if not issubclass(type(value), _IMMUTABLE) and id(value) not in seen:
            seen.add(id(value))
            is_whole = not is_unknown(value)
            yield value
            pending += _parts(value) if is_whole else ()


def _holds_unknown(values: "Iterable[Any]") -> bool:
    return any(map(is_unknown, _walk(values)))


def _spoil(value: object) -> None:
    """Only the object itself: what it holds is out of reach through it, and unchanged."""
    global _sweep_at
    kind = type(value)
    if kind in TRANSPARENT or issubclass(kind, (*_IMMUTABLE, tuple, _Function, _Placeholder)):
        return
    spoiled[id(value)] = value
    if len(spoiled) >= _sweep_at:
        # The table and the call hold the only references to one that the script has dropped.
        for key in [it for it in spoiled if sys.getrefcount(spoiled[it]) == 2]:
            del spoiled[key]
        _sweep_at = 2 * len(spoiled) + FEWEST_TO_SWEEP


def known(value: "Any") -> "Any":
    if type(value) is _Placeholder or id(value) in spoiled:
        raise Unknown
    return value


def wholly_known(value: "Any") -> "Any":
    return known(UNKNOWN if _holds_unknown([value]) else value)


def assumed(value: object) -> object:
    return is_unknown(value) or value


def is_none(value: object, wanted: bool) -> object:
    return UNKNOWN if value is UNKNOWN else (value is None) == wanted


def returning(value: "Any", path: str, line: int) -> "Any":
    last_return[0], last_return[1] = path, line
    return value


def operate(work: "Callable[..., Any]", *operands: object) -> "Any":
    for operand in operands:
        if type(operand) is _Placeholder or id(operand) in spoiled:
            return UNKNOWN
    try:
        return work(*operands)
    except Unknown:
        return UNKNOWN
    except Exception:
        if _holds_unknown(operands):
            return UNKNOWN
        raise


def item(container: "Any", index: object) -> "Any":
    if is_unknown(index):
        # Looking a key up can add it.
        if hasattr(type(container), "__missing__"):
            _spoil(container)
        return UNKNOWN
    try:
        return UNKNOWN if is_unknown(container) else container[index]
    except Unknown:
        return UNKNOWN


def attempt(work: "Getter | None", forget: "Getter | None") -> "Any":
    try:
        if work:
            return work()
    except Unknown:
        pass
    if forget:
        forget()
    return UNKNOWN


def _is_users(function: "Any") -> bool:
    """Whether it allows for the unknown by itself."""
    kind = type(function)
    if kind is _Function:
        return "__rehearsal__" in function.__globals__ or function in transparent
    if kind is _Method:
        return _is_users(function.__func__) or type(function.__self__) in TRANSPARENT
    if kind is _Builtin:
        return function in transparent
    if kind.__name__ == "partial":
        return _is_users(function.func)
    owner = function if issubclass(kind, type) else kind
    module = getattr(sys.modules.get(owner.__module__), "__dict__", ())
    return kind in TRANSPARENT or "__rehearsal__" in module or issubclass(owner, BaseException)


def callee(function: "Any", is_dropped: bool, is_region: bool) -> "Any":
    """What to call in place of a function that may be given the unknown."""
    if is_unknown(function):
        return _refuse if is_region else lambda *given, **named: UNKNOWN
    if _is_users(function):
        return function

    def guarded(*given: object, **named: object) -> "Any":
        name, receiver = getattr(function, "__name__", ""), getattr(function, "__self__", None)
        operands = [*given, *named.values(), receiver]
        only_stores = name in _CARRIERS or (name in _STORES and type(function) is _Builtin)
        try:
            if only_stores or not any(map(is_unknown, operands)):
                return function(*given, **named)
        except Unknown:
            pass
        except Exception:
            if not _holds_unknown(operands):
                raise
        if is_dropped or name in _CHANGES:
            is_method = receiver is not None and type(receiver) is not type(sys)
            _spoil(receiver if is_method else given[0] if given else None)
        return _refuse() if is_region else UNKNOWN

    return guarded


def unpack(value: "Any", shape: "Shape") -> "Any":
    if not shape:
        return value
    parts = [UNKNOWN] * len(shape) if is_unknown(value) else value
    if any(shape) and len(parts := [*parts]) == len(shape):
        return [*map(unpack, parts, shape)]
    return parts


def each(items: "Any", shape: "Shape") -> "Any":
    known(items)
    return (unpack(it, shape) for it in items) if shape else items


class _Nothing:
    """It takes what is meant for the unknown."""

    def __setattr__(self, name: str, value: object = None) -> None:
        pass

    __delattr__ = __setattr__

    def __enter__(self) -> "Any":
        return UNKNOWN

    def __exit__(self, *failure: object) -> None:
        pass


def holder(value: "Any") -> "Any":
    return _Nothing() if is_unknown(value) else value


class Target:
    """A container whose element is to be set or deleted."""

    def __init__(self, container: "Any") -> None:
        self._container = container

    def __setitem__(self, index: object, *value: object) -> None:
        container = self._container
        if is_unknown(container):
            return
        try:
            change = _operator.setitem if value else _operator.delitem
            change(container, known(index), *value)
        except (Unknown, TypeError) as error:
            if isinstance(error, TypeError) and not _holds_unknown([index, *value]):
                raise
            _forget_elements(container) if value and type(index) is not slice else _spoil(container)

    __delitem__ = __setitem__


class _Index:
    def __getitem__(self, index: object) -> object:
        return index


INDEX = _Index()


def updated(old: object, operator: str, value: object) -> "Any":
    new = operate(getattr(_operator, operator.strip("_")), old, value)
    if new is UNKNOWN and hasattr(type(old), operator):
        _spoil(old)
        return old
    return new


def field_at(owner: object, name: str) -> "Place":
    """The old value is read before the right side is evaluated, since either can call the host."""
    return owner, name, UNKNOWN if is_unknown(owner) else getattr(owner, name)


def item_at(container: object, index: object) -> "Place":
    return container, index, item(container, index)


def update_field(place: "Place", operator: str, value: object) -> None:
    owner, name, old = place
    setattr(holder(owner), name, updated(old, operator, value))


def update_item(place: "Place", operator: str, value: object) -> None:
    container, index, old = place
    Target(container)[index] = updated(old, operator, value)


def forget(module: str, name: str) -> None:
    setattr(sys.modules[module], name, UNKNOWN)


def global_getter(module: str, name: str) -> "Getter":
    return lambda: getattr(sys.modules.get(module), name, None)


def _value_of(getter: "Getter | None") -> "Any":
    try:
        return getter() if getter else UNKNOWN
    except NameError:
        return UNKNOWN


def _forget_elements(container: "Any") -> None:
    if type(container) is list:
        container[:] = [UNKNOWN] * len(container)
    else:
        _spoil(container)


def _slot(owner: "Any", name: str) -> "tuple[Any, Any] | None":
    """The container and the key that a field's name stands for, if it is there."""
    if isinstance(owner, list | tuple):
        return (owner, int(name)) if name.isdigit() and int(name) < len(owner) else None
    if isinstance(owner, dict):
        return owner, int(name) if name.isdigit() and name not in owner else name
    return (vars(owner), name) if hasattr(owner, "__dict__") else None


def _below(owner: "Any", name: str) -> "Iterable[Any]":
    if name == EVERY:
        return _parts(owner)
    if slot := _slot(owner, name):
        container, key = slot
        if not isinstance(container, dict) or key in container:
            return [container[key]]
    return [getattr(type(owner), name, None), getattr(owner, name, None) if not slot else None]


def spoil_path(
    root: "Getter", fields: "tuple[str, ...]", last: "str | None", key: "Getter | None"
) -> None:
    def usable(values: "Iterable[Any]") -> "list[Any]":
        return [it for it in values if not is_unknown(it) and type(it) not in TRANSPARENT]

    owners = usable([_value_of(root)])
    for name in fields:
        owners = usable(part for owner in owners for part in _below(owner, name))
    for owner in owners:
        if last is None:
            _spoil(owner)
        elif last == EVERY:
            _forget_element(owner, _value_of(key))
        elif isinstance(owner, list | dict):
            container, index = _slot(owner, last) or (None, None)
            _forget_element(owner, index if container is not None else UNKNOWN)
        elif not issubclass(type(owner), (*_IMMUTABLE, tuple)) or isinstance(owner, type):
            try:
                (type if isinstance(owner, type) else object).__setattr__(owner, last, UNKNOWN)
            except (AttributeError, TypeError):
                _spoil(owner)


def _forget_element(container: "Any", index: "Any") -> None:
    try:
        if type(container) is list or (isinstance(container, dict) and known(index) in container):
            container[known(index)] = UNKNOWN
            return
    except (Unknown, IndexError, TypeError):
        pass
    _forget_elements(container)
