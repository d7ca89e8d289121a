"""Finds and parses the user's own modules: those beside the script that it can come to import."""

import ast
import sys
import warnings
from dataclasses import dataclass
from importlib.util import decode_source
from pathlib import Path

from .downgrade import downgrade

MAIN = "__main__"
LARGEST_FILE = 8 << 20


class SourceError(Exception):
    """Something that the user must mend, at a place in a file."""

    def __init__(self, message: str, file: str, line: int, column: int = 0, help: str = "") -> None:
        self.fields = {"message": message, "file": file, "line": line, "column": column}
        self.fields["help"] = help


@dataclass(frozen=True)
class Source:
    """`path` is from the script's folder."""

    name: str
    path: str
    text: str
    tree: ast.Module

    @property
    def is_package(self) -> bool:
        return self.name != MAIN and self.path.endswith("__init__.py")

    def origin(self, statement: ast.ImportFrom) -> str:
        """The full name of the module that it imports from."""
        package = self.name.split(".")[: None if self.is_package else -1]
        base = package[: len(package) + 1 - statement.level] if statement.level else []
        return ".".join(filter(None, [*base, statement.module]))


def with_parents(module: str) -> list[str]:
    parts = module.split(".")
    return [".".join(parts[: count + 1]) for count in range(len(parts))]


def find_sources(script: Path) -> list[Source]:
    """The script comes first."""
    folder = script.parent
    sources = [_read(folder, MAIN, script.name)]
    seen = {MAIN}
    for source in sources:
        for module in _imported(source):
            for name in with_parents(module):
                if name not in seen and (path := _locate(folder, name)):
                    sources.append(_read(folder, name, path))
                seen.add(name)
    return sources


def _imported(source: Source) -> list[str]:
    modules = []
    for node in ast.walk(source.tree):
        match node:
            case ast.Import(names):
                modules += [alias.name for alias in names]
            case ast.ImportFrom(names=names):
                modules += [f"{source.origin(node)}.{alias.name}" for alias in names]
            case ast.Call(
                ast.Attribute(attr="import_module") | ast.Name("__import__"),
                [ast.Constant(str(name))],
            ):
                modules.append(name)
    return [it for it in modules if all(part.isidentifier() for part in it.split(".")[:-1])]


def _locate(folder: Path, module: str) -> str | None:
    top = module.partition(".")[0]
    if top == "cleave" or (top in sys.builtin_module_names and top in sys.stdlib_module_names):
        return None
    stem = module.replace(".", "/")
    for path in (f"{stem}/__init__.py", f"{stem}.py"):
        if (folder / path).is_file():
            return path
    is_namespace = top not in sys.stdlib_module_names and any((folder / stem).glob("*.py"))
    return f"{stem}/__init__.py" if is_namespace else None


def _read(folder: Path, name: str, path: str) -> Source:
    file = folder / path
    try:
        if file.exists() and file.stat().st_size > LARGEST_FILE:
            raise SourceError("this file is over 8 MiB", path, 1, help="load its data from a file")
        data = file.read_bytes() if file.exists() else b""
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(data, path)
            # Only the compiler finds the rest, such as a `return` outside a function.
            compile(tree, path, "exec", dont_inherit=True)
        return Source(name, path, decode_source(data), downgrade(tree))
    except SyntaxError as error:
        raise SourceError(error.msg, path, error.lineno or 1, error.offset or 0) from None
    except (OSError, ValueError) as error:
        raise SourceError(f"cannot read this file: {error}", path, 1) from None
    except RecursionError, MemoryError:
        raise SourceError("this file nests too deeply", path, 1) from None
