"""The functions of native/module.c, host.c and events.c."""

from collections.abc import Callable
from typing import Any, NoReturn

def configure(
    describe: Callable[[Any, bool], tuple[int, object, object]],
    revive: Callable[[int, Any, int], object],
    fill: Callable[[Any, tuple[Any, ...]], None],
    spoiled: dict[int, object],
    /,
) -> None: ...
def exchange(
    message: tuple[Any, ...] | bytes, known: list[Any], pending: list[Any], /
) -> tuple[tuple[Any, ...], list[Any]]:
    """Sends a message, and adds its mutable objects to `known`. Returns the other side's next one,
    and that one's mutable objects if it is a request. A reply can refer to those in `pending`.
    If it raises, nothing was sent, or the enclave has stopped."""

def encode(value: object, is_plain: bool, /) -> bytes: ...
def decode(data: bytes, /) -> Any: ...
def same(one: object, other: object, /) -> bool:
    """Whether they are one object, or immutable data that would cross as the same bytes.
    `other` can also be a view, if `one` is bytes."""

# On the host.

def attend(
    on_notices: Callable[[bytes], None],
    on_stop: Callable[[str, int, int], BaseException],
    acquire: Callable[[], object],
    release: Callable[[], object],
    follow: Callable[[Any, list[Any], list[Any]], object],
    /,
) -> None: ...
def ask(request: tuple[Any, ...], /) -> Any:
    """`edge.converse` under the lock, for a host without chores. A plain result runs no Python."""

# Inside. languages/script/script.h describes the events.

def attend_inside(
    on_disagreement: Callable[[Any], object],
    exported: dict[int, Any],
    served: list[Any],
    unknown: object,
    borrowed: dict[int, Any],
    /,
) -> None:
    """From now on `exchange` serves simple calls of what is `exported` by itself."""

def release(site: int, value: Any, /) -> Any: ...
def seal(label: str, value: bytes, /) -> bytes: ...
def unseal(label: str, blob: bytes, /) -> bytes: ...
def provision(socket: int, owner: bytes, /) -> bytes: ...
def random(size: int, /) -> bytes: ...
def notice(data: bytes, /) -> None: ...
def files(lengths: bytes, /) -> None: ...
def blame(cause: int, file: int, line: int, /) -> None: ...
def stop(cause: int, file: int, line: int, /) -> NoReturn: ...
def is_secret() -> bool: ...
