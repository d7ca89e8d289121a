"""A world's side of the conversation.

What is checked here only gives a stop its cause and place. The pair is what keeps secrets in: it
sends nothing that the public world has not made too.
"""

from __future__ import annotations

import _io
import builtins
import sys
import time

from . import (
    api,
    chance,
    copies,
    edge,
    handles,
    loans,
    mirrors,
    native,
    policy,
    stops,
    system,
    wire,
)
from .api import MEETS_UNKNOWN
from .edge import DROPPED, FRAME, RAISED, RESULT, converse
from .steps import Script
from .stops import IS_SECRET, stop

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

if not IS_SECRET:
    from . import rehearsal

_LENDING = (edge.CALL, edge.METHOD, edge.GET)


class Inside(edge.Side):
    other = "the host"

    def __init__(self, script: Script) -> None:
        self._script = script
        # How many of its own requests are waiting.
        self._depth = 0

    def _converse(self, request: edge.Message) -> Any:
        self._depth += 1
        try:
            if loans.borrowed:
                self._give_back_changes()
            self._before_request()
            parts: list[Any] = []
            reply = converse(request, parts)
            return loans.borrow(reply, parts) if request[0] in _LENDING else reply
        finally:
            self._depth -= 1

    def _before_request(self) -> None:
        pass

    def _give_back_changes(self) -> None:
        try:
            loans.give_back_changes()
        except MEETS_UNKNOWN:
            stop(stops.IN_CHANGE, stops.caller() if stops.caller()[1] else stops.start_of_served())

    def before_reply(self) -> None:
        self._depth += 1
        try:
            self._give_back_changes()
        finally:
            self._depth -= 1
            if self._depth == 0:
                loans.borrowed.clear()
                edge.has_chores = False

    def is_scripts(self, module: object) -> bool:
        return self._script.has(module)

    def library(self, module: str) -> object:
        return sys.modules.get(module)

    def methods_of(self, kind: type) -> list[str]:
        return sorted(policy.methods_of(kind))

    def set_attribute(self, handle: int, name: str, *value: object) -> None:
        self.ask(edge.SET, handle, name, *value)

    def on_raised(self, error: BaseException) -> None:
        # Its text says just where the limit was met, and the worlds have different limits.
        if type(error) is RecursionError:
            error.args = ("maximum recursion depth exceeded in the enclave",)

    def on_heard(self, error: BaseException) -> None:
        if not isinstance(error, BaseException):
            stop(stops.BAD_MESSAGE)


class SecretWorld(Inside):
    def ask(self, *request: Any) -> Any:
        return self._converse(request)

    def _before_request(self) -> None:
        native.blame(stops.DIVERGED, *stops.caller())

    def on_raised(self, error: BaseException) -> None:
        super().on_raised(error)
        if isinstance(error, MemoryError):
            native.blame(stops.OUT_OF_MEMORY, *stops.origin_of(error))
        else:
            native.blame(stops.BY_EXCEPTION, *stops.origin_of(error))


class PublicWorld(Inside):
    def ask(self, *request: Any) -> Any:
        try:
            return self._converse(request)
        except MEETS_UNKNOWN:
            stop(stops.IN_ARGUMENT, stops.caller())

    def on_raised(self, error: BaseException) -> None:
        super().on_raised(error)
        if isinstance(error, rehearsal.Stop):
            stops.stop_at_branch(error.path, error.line)
        if isinstance(error, MEETS_UNKNOWN):
            stop(stops.BY_USE, stops.origin_of(error))
        for file, line in stops.trace_of(error):
            _notify(FRAME, file, line)

    def on_unsent(self, reply: edge.Message, error: BaseException) -> None:
        if not isinstance(error, MEETS_UNKNOWN):
            return
        try:
            native.encode(reply[1], False)
        except MEETS_UNKNOWN:
            if reply[0] == RAISED:
                stop(stops.IN_EXCEPTION, stops.origin_of(reply[1]))
            is_step = type(stops.served[0]) is type(stop.__code__)
            stop(stops.IN_GLOBAL if is_step else stops.IN_RESULT, stops.end_of_served())
        stop(stops.IN_CHANGE, stops.start_of_served())

    def on_dropped(self, handle: int, arrivals: int) -> None:
        _notify(DROPPED, handle, arrivals)

    def on_mirror(self, mirror: type) -> None:
        rehearsal.TRANSPARENT.add(mirror)


def _notify(kind: int, first: int, second: int) -> None:
    native.notice((kind | first << 64 | second << 128).to_bytes(24, "little"))


def _prepare_rehearsal(script: Script) -> None:
    script.globals["__rehearsal__"] = rehearsal
    rehearsal.stop = stops.stop_at_branch
    rehearsal.TRANSPARENT.add(mirrors.Mirror)
    rehearsal.transparent |= {api.print, api.sleep, native.release}
    rehearsal.transparent |= {api.secret, api.declassify, api.random, api.sealed, api.provisioned}
    stops.last_return = rehearsal.last_return
    copies.spoiled = wire.spoiled = rehearsal.spoiled  # type: ignore[attr-defined]
    wire.unknowns |= {id(rehearsal.UNKNOWN), id(rehearsal.FRESH)}


def _prepare_interpreter() -> None:
    """What CPython's full start would have set. Libraries have no streams to write to."""
    vars(sys).update(stdin=None, stdout=None, stderr=None, executable="", prefix="", base_prefix="")
    sys.builtin_module_names = (*sys.builtin_module_names, "posix")
    vars(builtins)["open"] = _io.open
    vars(time)["sleep"] = api.sleep
    sys.modules |= {"posix": system, "_random": chance, "cleave": api}


def serve(description: Any) -> NoReturn:
    modules, watched, members, from_host = description
    _prepare_interpreter()
    script = Script(modules, watched, from_host)
    sys.meta_path.insert(0, script)
    policy.members |= set(members)
    stops.files |= {module[1]: index for index, module in enumerate(modules)}
    native.files(b"".join(module[3].to_bytes(4, "little") for module in modules))
    if not IS_SECRET:
        _prepare_rehearsal(script)
    unknown = None if IS_SECRET else rehearsal.UNKNOWN
    native.attend_inside(
        stops.on_disagreement, handles.exported, stops.served, unknown, loans.borrowed
    )
    wire.install((SecretWorld if IS_SECRET else PublicWorld)(script), keeps_exceptions=False)
    edge.handlers |= {edge.CALL: policy.call, edge.METHOD: policy.call_method, edge.GET: policy.get}
    edge.handlers |= {edge.DROP: policy.drop, edge.STEP: script.step, edge.GIVE: script.give}
    try:
        converse((RESULT, None, ()), [])
    except MemoryError:
        stop(stops.OUT_OF_MEMORY)
    except BaseException:
        stop(stops.BAD_MESSAGE)
    # It returns only if the host answers what was not asked.
    stop(stops.BAD_MESSAGE)
