"""The module `cleave` inside, and the built-ins that reach the host. package/cleave describes them.

Both worlds must come to the same events, whatever the secrets are.
"""

from __future__ import annotations

from . import edge, native, stops
from .copies import Leak
from .edge import SERVICE
from .mirrors import Proxy
from .stops import IS_SECRET

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

__all__ = ["LeakError", "declassify", "provisioned", "random", "sealed", "secret"]

if IS_SECRET:
    FRESH: Any = None
    MEETS_UNKNOWN: tuple[type[BaseException], ...] = ()
else:
    from .rehearsal import FRESH, Unknown, is_unknown

    MEETS_UNKNOWN = (Leak, Unknown)

_NOT_PLAIN = (
    "secret takes numbers, booleans, strings, bytes, and lists, tuples, sets and dicts of them"
)


class LeakError(Exception):
    """Nothing raises it here, since a stop ends both worlds."""

    __module__ = "cleave"


def _encode_secret(value: object) -> bytes:
    try:
        if value is not None:
            return native.encode(value, True)
    except TypeError:
        pass
    except MEETS_UNKNOWN:
        return b""
    raise TypeError(_NOT_PLAIN)


def secret(value: Any) -> Any:
    data = _encode_secret(value)
    return native.decode(data) if IS_SECRET else FRESH


def declassify(value: Any) -> Any:
    return native.release(0, value)


def random(size: Any = 32) -> Any:
    if IS_SECRET or not is_unknown(size):
        size = range(size).stop
        if size < 0:
            raise ValueError("negative argument not allowed")
    return native.random(size) if IS_SECRET else FRESH


def sealed(file: Any, make: Callable[[], object] = random) -> Any:
    label = file if isinstance(file, str) else file.__fspath__()
    blob = edge.side.ask(SERVICE, "read", label)
    if blob is None:
        blob = edge.side.ask(SERVICE, "create", label, native.seal(label, _make_secret(make)))
    try:
        data = native.unseal(label, blob)
    except OSError as error:
        text = "it is damaged, or was sealed under another name, program or machine"
        raise OSError(error.errno, f"the sealed file cannot be opened: {text}", label) from None
    return native.decode(data) if IS_SECRET else FRESH


def _make_secret(make: Callable[[], object]) -> bytes:
    try:
        value = make()
    except MEETS_UNKNOWN:
        value = FRESH
    try:
        data = _encode_secret(value)
    except TypeError:
        data = b""
    # Its type is released, but only as far as whether it is plain data.
    if not native.release(0, bool(data)):
        raise TypeError(_NOT_PLAIN)
    return data


def provisioned(name: str, owner: str, listen: str = "127.0.0.1:7000") -> Any:
    if not isinstance(owner, str) or len(owner) != 64 or owner.strip("0123456789abcdefABCDEF"):
        raise ValueError("owner must be the 64 hexadecimal digits of a caller's key hash")
    callers, refusal = edge.side.ask(SERVICE, "callers", name, listen), None
    try:
        while True:
            socket = callers.send(refusal)
            try:
                value = native.provision(socket, bytes.fromhex(owner))
            except OSError as error:
                is_stranger = isinstance(error, PermissionError)
                refusal = "it is not the owner" if is_stranger else error.strerror
            else:
                return value if IS_SECRET else FRESH
    finally:
        callers.close()


def print(
    *values: Any, sep: Any = None, end: Any = None, file: Any = None, flush: Any = False
) -> None:
    try:
        if not IS_SECRET and any(map(is_unknown, (*values, sep, end, file, flush))):
            raise Leak
        text = (" " if sep is None else sep).join(map(str, values)) + ("\n" if end is None else end)
    except MEETS_UNKNOWN:
        stops.stop(stops.IN_OUTPUT, stops.caller())
    if file is None or isinstance(file, Proxy):
        edge.side.ask(SERVICE, "print", text, file, bool(flush))
    else:
        file.write(text)
        if flush:
            file.flush()


def sleep(seconds: float) -> None:
    edge.side.ask(SERVICE, "sleep", seconds)
