"""The conversation between the host and the enclave, which is the same on both sides.

    request = (kind, field...)
    reply   = (RESULT | RAISED, value, ((number, contents)...))

A side that waits for a reply serves any requests that come first, so calls nest. A reply ends with
the new contents of each mutable object of the request that has changed.
"""

from __future__ import annotations

from .copies import changes, contents_of, put_back
from .native import exchange

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Message = tuple[Any, ...]

RESULT, RAISED = range(2)
# native/module.c makes these: for a reply that it cannot decode, and for a request that it has
# begun to serve, with the exception or the result.
BAD_REPLY, FAILED, SERVED = range(2, 5)
# Requests about handles.
CALL, METHOD, GET, SET, DESCRIBE = range(5, 10)
# The host's other requests, and the enclave's.
STEP, GIVE, DROP, SERVICE, PUT = range(10, 15)

# What the enclave can tell the host by a notice: three words, of which this is the first.
DROPPED, FRAME = range(2)


class Side:
    """How one side differs from the other."""

    # What to call the other one.
    other: str
    # The mutable objects of the request that is about to be served. Its reply will add its own.
    arrived: list[Any]

    def ask(self, *request: Any) -> Any:
        """Returns the other side's result, or raises its exception."""
        raise NotImplementedError

    def before_reply(self) -> None:
        """Runs after a request has been served, if `edge.has_chores`."""

    def on_raised(self, error: BaseException) -> None:
        """Sees each exception that is about to be sent."""

    def on_unsent(self, reply: Message, error: BaseException) -> None:
        """Sees why a reply cannot be sent."""

    def on_heard(self, error: BaseException) -> None:
        """Sees each exception of the other side's before it is raised."""

    def on_dropped(self, handle: int, arrivals: int) -> None:
        """A proxy is gone. This can run at any allocation."""

    def on_mirror(self, mirror: type) -> None:
        """Sees each class that is made for one of the other side's."""

    def is_scripts(self, module: object) -> bool:
        """Whether that is the name of one of the script's modules."""
        raise NotImplementedError

    def library(self, module: str) -> object:
        """A module that the other side has named, if this one has it."""
        raise NotImplementedError

    def methods_of(self, kind: type) -> list[str]:
        """What the other side's proxies of this class forward as methods."""
        raise NotImplementedError

    def function_for(self, handle: int, facts: tuple[Any, ...]) -> object:
        """A proxy of a function, if it is to be a function too."""
        return None

    def set_attribute(self, handle: int, name: str, *value: object) -> None:
        """Without a value, it deletes."""
        raise NotImplementedError


side = Side()
has_chores = False


def _refuse(_: int, error: BaseException, *rest: object) -> None:
    raise error


# Each gets the whole request.
handlers: dict[int, Callable[..., Any]] = {FAILED: _refuse, SERVED: lambda _, result: result}


def converse(request: Message, sent: list[Any]) -> Any:
    """`sent` gets the request's mutable objects."""
    return follow(*exchange(request, sent, sent), sent)


def follow(message: Message, arrived: list[Any], sent: list[Any]) -> Any:
    """Goes on from the first message that has come after a request."""
    while message[0] > BAD_REPLY:
        before = [contents_of(it) for it in arrived] if arrived else None
        side.arrived = arrived
        try:
            message = RESULT, handlers[message[0]](*message), ()
        except BaseException as error:
            side.on_raised(error)
            message = RAISED, error, ()
        side.arrived = []
        try:
            if before:
                message = message[0], message[1], changes(arrived, before)
            if has_chores:
                side.before_reply()
            message, arrived = exchange(message, arrived, sent)
        except BaseException as error:
            side.on_unsent(message, error)
            message, arrived = exchange((RAISED, error, ()), [], sent)
    kind, value, changed = message
    for number, contents in changed:
        put_back(sent[number], contents)
    if kind == RESULT:
        return value
    side.on_heard(value)
    try:
        raise value
    finally:
        # The exception refers to this frame, and a cycle would keep its handles.
        del value, message
