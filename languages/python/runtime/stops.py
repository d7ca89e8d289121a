"""Finds the place in the script for a stop, or for a traceback."""

from __future__ import annotations

import sys

from . import edge, native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any, NoReturn

    # A file's index and a line, which is 0 if no place is known.
    Place = tuple[int, int]

# As in `enum cleave_cause`.
IN_RESULT, IN_ARGUMENT, IN_EXCEPTION, IN_CHANGE, IN_GLOBAL, IN_OUTPUT = range(6)
BY_BRANCH, BY_EXCEPTION, BY_USE, DIVERGED, BAD_MESSAGE, OUT_OF_MEMORY, FAILED = range(6, 13)

NOWHERE = (0, 0)
IS_SECRET = native.is_secret()

files: dict[str, int] = {}
# The public world's is the rehearsal's: the path and line of the latest `return`.
last_return: list[Any] = []
# What the host has last had run, as the only item: a callable, a generator, or a step's code.
served: list[Any] = [None]


def stop(cause: int, place: Place = NOWHERE) -> NoReturn:
    native.stop(cause, *place)


def stop_at_branch(path: str, line: int) -> NoReturn:
    stop(BY_BRANCH, (files[path], line) if path in files else NOWHERE)


def caller() -> Place:
    """The innermost line of the script that is running."""
    frame: FrameType | None = sys._getframe(1)
    while frame and frame.f_code.co_filename not in files:
        frame = frame.f_back
    return (files[frame.f_code.co_filename], frame.f_lineno or 0) if frame else NOWHERE


def trace_of(error: BaseException) -> list[Place]:
    """From the outermost. The rehearsal can have several frames where the script has one."""
    places: list[Place] = []
    entry = error.__traceback__
    while entry:
        file = files.get(entry.tb_frame.f_code.co_filename)
        if file is not None and entry.tb_lineno and places[-1:] != [(file, entry.tb_lineno)]:
            places.append((file, entry.tb_lineno))
        entry = entry.tb_next
    return places


def origin_of(error: BaseException) -> Place:
    return (trace_of(error) or [start_of_served()])[-1]


def _code_of_served() -> CodeType | None:
    target = getattr(served[0], "__init__", None) if isinstance(served[0], type) else served[0]
    code = getattr(target, "__code__", None) or getattr(target, "gi_code", target)
    return code if isinstance(code, type(stop.__code__)) and code.co_filename in files else None


def _lines_of(code: CodeType) -> list[int]:
    return [line for _, _, line in code.co_lines() if line] or [code.co_firstlineno]


def start_of_served() -> Place:
    code = _code_of_served()
    return (files[code.co_filename], min(_lines_of(code))) if code else NOWHERE


def end_of_served() -> Place:
    """Where it has returned or yielded, as far as that is known."""
    code, frame = _code_of_served(), getattr(served[0], "gi_frame", None)
    if code and frame:
        return files[code.co_filename], frame.f_lineno
    if last_return and last_return[0] in files:
        path, line = last_return
        if not code or (code is not served[0] and code.co_filename == path and line in _span(code)):
            return files[path], line
    return start_of_served()


def _span(code: CodeType) -> range:
    return range(min(_lines_of(code)), max(_lines_of(code)) + 1)


def on_disagreement(message: edge.Message | None) -> NoReturn:
    if message is None or message[0] > edge.RAISED:
        stop(DIVERGED, caller())
    if message[0] == edge.RAISED:
        stop(IN_EXCEPTION, origin_of(message[1]))
    stop(DIVERGED, end_of_served())
