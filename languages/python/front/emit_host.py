"""Writes the host's copy of a module, which keeps the lines of the original.

    key = cleave.random()        __cleave__.hide('key'); __cleave__.step(1)
    def pad(text):               def pad(text):
        ...                          ...
                                 __cleave__.step(2)        (in the next chunk)

A step cannot share a line with a compound statement, so the text is cut into chunks after those.
"""

import ast
from dataclasses import dataclass, field

from .project import Source

SIMPLE = (
    *(ast.Expr, ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Delete, ast.Assert, ast.Raise),
    *(ast.Import, ast.ImportFrom, ast.Pass, ast.Global, ast.TypeAlias),
)


@dataclass
class Change:
    """`after` are simple statements that follow this one, or that replace it."""

    is_removed: bool = False
    after: list[str] = field(default_factory=list)


def host_chunks(source: Source, first: list[str], changes: dict[ast.stmt, Change]) -> list[str]:
    """`first` are statements that run before the module's own."""
    data = source.text.encode()
    starts = [0, 0]
    for row in data.split(b"\n"):
        starts.append(starts[-1] + len(row) + 1)
    futures = [it for it in source.tree.body if getattr(it, "module", "") == "__future__"]
    header = "; ".join(map(ast.unparse, futures))

    chunks, text, done = ["; ".join(first)] if first else [], "", 0
    for statement, change in changes.items():
        line = min(it.lineno for it in [statement, *getattr(statement, "decorator_list", [])])
        last = statement.end_lineno or line
        start = starts[line] + statement.col_offset
        end = starts[last] + (statement.end_col_offset or 0)
        after = "; ".join(change.after)
        if change.is_removed:
            # In brackets, the padding cannot part this from a statement that follows on its line.
            padding = "; (" + "\n" * (last - line) + ")" if last > line else ""
            text += data[done:start].decode() + after + padding
        elif isinstance(statement, SIMPLE):
            text += f"{data[done:end].decode()}; {after}"
        else:
            end = starts[last + 1] - 1
            chunks.append(text + data[done:end].decode() + "\n")
            indent = data[starts[line] : start].decode()
            lines = [*filter(None, [header, _opening(source, statement)]), indent + after]
            text = "\n" * (last - len(lines)) + "\n".join(lines)
        done = end
    return [*chunks, text + data[done:].decode()]


def _opening(source: Source, statement: ast.stmt) -> str:
    """What a chunk must begin with, to go on in the middle of the test for the main module."""
    return "" if statement in source.tree.body else "if True:"
