"""Numbers for the objects that stay on their own side.

The owner counts each time that it sends a handle, and lets go when all have been given back. So a
handle that is on its way cannot be lost.
"""

from __future__ import annotations

from _weakref import ref

from . import edge

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

exported: dict[int, Any] = {}
_handles: dict[int, int] = {}
_times_sent: dict[int, int] = {}
_last_handle = 0


def export(value: object) -> int:
    global _last_handle
    handle = _handles.get(id(value))
    if handle is None:
        handle = _last_handle = _last_handle + 1
        exported[handle], _handles[id(value)], _times_sent[handle] = value, handle, 0
    _times_sent[handle] += 1
    return handle


def own(handle: int) -> Any:
    try:
        return exported[handle]
    except KeyError:
        raise ReferenceError(f"{edge.side.other} has used a handle that it does not hold") from None


def give_back(handle: int, arrivals: int) -> None:
    value = own(handle)
    _times_sent[handle] -= arrivals
    if _times_sent[handle] <= 0:
        del _handles[id(value)], _times_sent[handle], exported[handle]


class Import(ref):  # type: ignore[type-arg]
    """A weak reference to a proxy."""

    __slots__ = ("arrivals", "handle", "identity")
    arrivals: int
    handle: int
    identity: int


_imports: dict[int, Import] = {}
# The handle of each proxy, by id.
handle_of: dict[int, int] = {}


def arrived_again(handle: int) -> Any:
    """The proxy, or None if there is none yet."""
    entry = _imports.get(handle)
    proxy = entry and entry()
    if entry and proxy is not None:
        entry.arrivals += 1
    return proxy


def adopt(handle: int, proxy: object) -> Any:
    entry = _imports[handle] = Import(proxy, _forget)
    entry.arrivals, entry.handle, entry.identity = 1, handle, id(proxy)
    handle_of[id(proxy)] = handle
    return proxy


def _forget(entry: Import) -> None:
    # A collection clears its references first, and so the handle may have come again since.
    if _imports.get(entry.handle) is entry:
        del _imports[entry.handle]
    handle_of.pop(entry.identity, None)
    edge.side.on_dropped(entry.handle, entry.arrivals)
