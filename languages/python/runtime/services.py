"""What the enclave's runtime asks of the host by name. None of it is trusted."""

from __future__ import annotations

import builtins
import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Generator
    from typing import Any


def _import(name: str) -> None:
    __import__(name)


def _print(text: str, file: Any, flush: bool) -> None:
    builtins.print(text, end="", file=file, flush=flush)


def _read(file: str) -> bytes | None:
    try:
        with open(file, "rb") as stream:  # noqa: PTH123
            return stream.read()
    except FileNotFoundError:
        return None


def _create(file: str, blob: bytes) -> bytes | None:
    """Returns what the file then holds, since another process may have been first."""
    from contextlib import suppress
    from pathlib import Path
    from tempfile import NamedTemporaryFile

    folder = Path(file).parent
    with NamedTemporaryFile(dir=folder) as draft, suppress(FileExistsError):
        draft.write(blob)
        draft.flush()
        os.fsync(draft.fileno())
        os.link(draft.name, file)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
    return _read(file)


def _callers(name: str, listen: str) -> Generator[int, str]:
    """Gives the socket of each in turn. It is sent why the last one was refused."""
    import socket

    host, _, port = listen.rpartition(":")
    if not (host and port.isdecimal() and int(port) < 1 << 16):
        raise ValueError(f"listen must be like 127.0.0.1:7000, not {listen!r}")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with socket.create_server((host.strip("[]"), int(port)), family=family) as listener:
        listener.settimeout(None)
        _say(f"waiting for the secret {name!r} on {host}:{listener.getsockname()[1]}")
        while True:
            with listener.accept()[0] as caller:
                caller.settimeout(None)
                caller.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                # One that says nothing must not keep the owner waiting for good.
                caller.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, _PATIENCE)
                _say(f"a caller did not deliver {name!r}: {(yield caller.fileno())}")


# A `struct timeval`.
_PATIENCE = (30).to_bytes(8, sys.byteorder) + bytes(8)


def _say(text: str) -> None:
    print(f"cleave: {text}", file=sys.stderr, flush=True)


_SERVICES: dict[str, Callable[..., object]] = {
    "builtin": lambda name: getattr(builtins, name),
    "callers": _callers,
    "create": _create,
    "import": _import,
    "print": _print,
    "read": _read,
    "sleep": time.sleep,
}


def serve(_: int, name: str, *arguments: object) -> object:
    return _SERVICES[name](*arguments)
