"""The host's side of the conversation. It lets the enclave do anything with what it was given."""

from __future__ import annotations

import sys
from _thread import RLock

from . import edge, handles, native, wire
from .copies import changes, contents_of
from .edge import CALL, DROP, DROPPED, GET, GIVE, METHOD, PUT, SET, converse
from .handles import own
from .loans import lend, take_back
from .mirrors import SPECIALS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_NOTICE_WORDS = 3
_BY_IDENTITY = (type(len), type(converse), type(edge.Side().ask))


class LeakError(Exception):
    """The enclave has stopped for good. The text has the file, the line and the cause."""

    __module__ = "cleave"


class Watched:
    """A global that the enclave reads and the host changes, and what the enclave last got of it."""

    def __init__(self, number: int, space: dict[str, Any], name: str) -> None:
        self.number, self.space, self.name = number, space, name
        self.value: object = self
        self.parts: list[Any] = []
        self.contents: list[Any] = []

    def refresh(self) -> None:
        value = self.space.get(self.name, self.value)
        if not native.same(value, self.value) or changes(self.parts, self.contents):
            parts: list[Any] = []
            converse((GIVE, self.number, value), parts)
            self.value, self.parts, self.contents = value, parts, list(map(contents_of, parts))


class Host(edge.Side):
    other = "the enclave"

    def __init__(self, modules: list[str], paths: list[str], folder: str) -> None:
        self._modules, self._paths, self._folder = frozenset(modules), paths, folder
        self._lock = RLock()
        self._watched: list[Watched] = []
        self._dropped: list[tuple[int, int]] = []
        self._frames: list[tuple[int, int]] = []
        self._is_at_chores = False
        wire.install(self, keeps_exceptions=True)
        lock = self._lock
        native.attend(self._on_notices, self._on_stop, lock.acquire, lock.release, edge.follow)
        edge.handlers |= {CALL: _call, METHOD: _call_method, GET: _get, SET: _set, PUT: take_back}

    def ask(self, *request: Any) -> Any:
        with self._lock:
            if edge.has_chores:
                self.before_reply()
            return converse(request, [])

    def watch(self, watched: Watched) -> None:
        self._watched.append(watched)
        edge.has_chores = True

    def before_reply(self) -> None:
        if self._is_at_chores:
            return
        self._is_at_chores, edge.has_chores = True, bool(self._watched)
        try:
            if count := len(self._dropped):
                dropped = tuple(self._dropped[:count])
                del self._dropped[:count]
                converse((DROP, dropped), [])
            for watched in self._watched:
                watched.refresh()
        finally:
            self._is_at_chores = False

    def on_dropped(self, handle: int, arrivals: int) -> None:
        self._dropped.append((handle, arrivals))
        edge.has_chores = True

    def on_heard(self, error: BaseException) -> None:
        while self._frames:
            file, line = self._frames.pop()
            error.__traceback__ = _with_frame(error, f"{self._folder}/{self._paths[file]}", line)

    def is_scripts(self, module: object) -> bool:
        return module in self._modules

    def library(self, module: str) -> object:
        try:
            __import__(module)
        except ImportError:
            return None
        return sys.modules[module]

    def methods_of(self, kind: type) -> list[str]:
        if kind in _BY_IDENTITY:
            return ["__call__"]
        own_methods = {name: it for base in kind.__mro__[-2::-1] for name, it in vars(base).items()}
        return [name for name in SPECIALS if own_methods.get(name) is not None]

    def function_for(self, handle: int, facts: tuple[Any, ...]) -> object:
        def call(*arguments: object, **keywords: object) -> Any:
            request = (CALL, handle, arguments, keywords or None)
            return self.ask(*request) if edge.has_chores else native.ask(request)

        call.__name__, call.__qualname__, call.__module__, call.__doc__ = facts
        return call

    def set_attribute(self, handle: int, name: str, *value: object) -> None:
        raise TypeError(f"the host cannot change {name!r} in an object of the enclave")

    def _on_notices(self, notices: bytes) -> None:
        words = memoryview(notices).cast("Q").tolist()
        for at in range(0, len(words), _NOTICE_WORDS):
            kind, first, second = words[at : at + _NOTICE_WORDS]
            if kind == DROPPED:
                handles.give_back(first, second)
            else:
                self._frames.append((first, second))

    def _on_stop(self, phrase: str, file: int, line: int) -> LeakError:
        return LeakError(f"{self._paths[file]}:{line}: {phrase}" if line else phrase)


def _call(_: int, handle: int, arguments: Any, keywords: Any) -> object:
    return lend(edge.side.arrived, [own(handle)(*arguments, **(keywords or {}))])


def _call_method(_: int, handle: int, name: str, arguments: Any, keywords: Any) -> object:
    return lend(edge.side.arrived, [getattr(own(handle), name)(*arguments, **(keywords or {}))])


def _get(_: int, handle: int, name: str) -> object:
    return lend(edge.side.arrived, [getattr(own(handle), name)])


def _set(_: int, handle: int, name: str, *value: object) -> None:
    (setattr if value else delattr)(own(handle), name, *value)


def _with_frame(error: BaseException, path: str, line: int) -> Any:
    """Its traceback, after an entry for a line in the enclave. Only real code can make a frame."""
    code = compile("raise StopIteration", path, "exec")
    try:
        # Without a table of columns, no part of the line is underlined.
        exec(code.replace(co_name="<enclave>", co_firstlineno=line, co_linetable=_ONE_LINE), {})
    except StopIteration as raised:
        entry: Any = raised.__traceback__.tb_next  # type: ignore[union-attr]
    return type(entry)(error.__traceback__, entry.tb_frame, entry.tb_lasti, line)


# Entries of 8 instructions each, on the first line and with no columns.
_ONE_LINE = b"\xef\x00" * 2
