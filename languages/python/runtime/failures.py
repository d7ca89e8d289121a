"""Exceptions cross as copies, without their causes or tracebacks."""

from __future__ import annotations

from . import edge, handles
from .copies import shared_numbers
from .mirrors import ORIGIN, TEXT, Mirror, Proxy, class_at, refer_to

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def describe(error: BaseException, keeps_all: bool) -> tuple[Any, ...]:
    """With a handle, the copy becomes the original again when it comes back. The fields of a class
    that only this side defines are read through that handle, and so only as far as it allows."""
    kind = type(error)
    reference = refer_to(kind)
    is_private = id(kind) not in shared_numbers and edge.side.is_scripts(kind.__module__)
    fields = () if is_private else tuple(vars(error).items())
    handle = handles.export(error) if keeps_all or is_private else None
    if isinstance(reference, str):
        # Those of an OSError lack its file names.
        arguments = error.__reduce__()[1] if isinstance(error, OSError) else error.args
        return reference, arguments, fields, handle, None
    return reference, error.args, fields, handle, _text_of(error)


def _text_of(error: BaseException) -> str:
    try:
        return str(error)
    except Exception:
        return ""


def revive(head: tuple[Any, ...]) -> BaseException:
    reference, arguments, fields, handle, text = head
    kind = class_at(reference)
    if not issubclass(kind, BaseException):
        raise TypeError("only an exception can be raised")
    error = _construct(kind, arguments)
    vars(error).update(fields)
    if isinstance(kind, Mirror):
        vars(error)[TEXT] = text
    if handle is not None:
        origin = handles.arrived_again(handle)
        vars(error)[ORIGIN] = handles.adopt(handle, Proxy()) if origin is None else origin
    return error


def _construct(kind: Any, arguments: tuple[Any, ...]) -> BaseException:
    """The class's own `__init__` may take other arguments than those that it keeps."""
    base: Any = next(it for it in kind.__mro__ if it.__module__ == "builtins" and type(it) is type)
    error: BaseException = base.__new__(kind, *arguments)
    try:
        base.__init__(error, *arguments)
    except TypeError:
        error.args = arguments
    return error
