"""Plain data that the enclave reads from one of the host's objects, and that the host still has.

The enclave gets a copy, as of an argument. Until the host's call ends, what it changes there is
copied back before each message. So `options.items.append(1)` means what it says.
"""

from __future__ import annotations

import sys

from . import edge
from .copies import CONTAINERS, changes, contents_of, put_back, shared_numbers
from .native import same
from .values import view_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# On the host.


class Loan:
    """Keeps the originals: the mutable objects of a request and its reply, by their numbers."""

    def __init__(self, parts: list[Any]) -> None:
        self.parts = parts


def _references_to(box: list[Any]) -> int:
    return sys.getrefcount(box[0])


_ONLY_THE_BOX = _references_to([[]])


def lend(parts: list[Any], box: list[Any]) -> tuple[Any, ...]:
    """The reply for the result in `box`. One that nothing else refers to is given, not lent."""
    if _references_to(box) > _ONLY_THE_BOX:
        kind = type(box[0])
        is_copied = issubclass(kind, (tuple, *CONTAINERS)) or id(kind) in shared_numbers
        if is_copied or (kind is not bytes and view_of(box[0]) is not None):
            return box[0], Loan(parts), len(parts)
    return box[0], None, 0


def _unpack(items: tuple[Any, ...], lent: tuple[Any, ...]) -> tuple[Any, ...]:
    contents = list(items)
    for position, loan, number in lent:
        contents[position] = loan.parts[number]
    return tuple(contents)


def take_back(_: int, loan: Loan, number: int, old: Any, new: Any) -> tuple[Any, ...]:
    """The new contents may hold new objects, which are then lent in their turn."""
    parts, original = edge.side.arrived, loan.parts[number]
    now, before = contents_of(original), _unpack(*old)
    if not same(now, before) and now != before:
        raise RuntimeError(
            f"the enclave has changed its copy of a {type(original).__name__} of the host's, which "
            "has changed there too; read it from the host's object again before changing it"
        )
    put_back(original, _unpack(*new))
    return None, Loan(parts), 0


# Inside.

# By id: the copy, its contents as the host has them, the loan, and its number there.
borrowed: dict[int, list[Any]] = {}


def borrow(reply: Any, parts: list[Any]) -> Any:
    value, loan, first = reply
    if loan is not None:
        for number in range(first, len(parts)):
            borrowed.setdefault(
                id(parts[number]), [parts[number], contents_of(parts[number]), loan, number]
            )
        edge.has_chores = True
    return value


def _pack(contents: tuple[Any, ...]) -> tuple[Any, ...]:
    """What is on loan itself goes by its number, so that the host keeps its own object."""
    lent = [(at, *borrowed[id(it)][2:]) for at, it in enumerate(contents) if id(it) in borrowed]
    return tuple(None if id(it) in borrowed else it for it in contents), tuple(lent)


def give_back_changes() -> None:
    for identity in list(borrowed):
        if identity not in borrowed:
            continue
        entry = borrowed[identity]
        for _, new in changes(entry[:1], entry[1:2]):
            parts: list[Any] = []
            request = (edge.PUT, *entry[2:], _pack(entry[1]), _pack(new))
            entry[1] = new
            borrow(edge.converse(request, parts), parts)
        # A container comes before what it holds, and so lets go of that in time.
        if _references_to(entry) == _ONLY_THE_BOX:
            del borrowed[identity]
