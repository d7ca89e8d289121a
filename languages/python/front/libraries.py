"""Finds libraries, and whether the enclave can have them. It runs none of their code."""

import ast
import json
import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from pathlib import Path

from . import standard

# The enclave's CPython, as an ordinary program.
VERSION = (3, 13)
VERSION_TEXT = "{}.{}".format(*VERSION)
INTERPRETER = Path(__file__).parents[2] / "bin/python3"
STANDARD_FOLDER = Path(__file__).parents[2] / f"lib/python{VERSION_TEXT}"
TOO_NEW = f"is newer than the enclave's Python {VERSION_TEXT}"
# Spares each build the parsing of the standard library. `write_index` makes it.
INDEX = STANDARD_FOLDER / "imports.json"
MISSING = "is not installed"
NEVER_TRUE = re.compile(r"__name__ == '__main__'|(\w+\.)?TYPE_CHECKING")
ABOUT_THE_SYSTEM = re.compile(r"sys|platform|os\.name|win|py[\dp]|version", re.IGNORECASE)


@dataclass(frozen=True)
class Source:
    """A module in Python. A namespace package has no file."""

    file: Path | None
    folders: tuple[Path, ...]
    is_standard: bool


@dataclass(frozen=True)
class Imports:
    """What a module imports whenever it is loaded, the names after `from X import` among that,
    which may be modules or not, and what it imports only on some paths."""

    needed: list[str]
    named: list[str]
    optional: list[str]


class Libraries:
    """`search_path` is the user's `sys.path`."""

    def __init__(self, search_path: list[str]) -> None:
        self._folders = tuple(Path(entry) for entry in search_path)
        self._imports = dict(_read_index())
        self._found: dict[str, Source | str] = {}
        self._loadable: set[str] = set(standard.NATIVE)
        self._read: set[Path] = set()

    @property
    def files(self) -> list[str]:
        """The third-party files that have been read."""
        return sorted(map(str, self._read))

    def lack(self, module: str) -> str | None:
        """Why the enclave cannot have a module, or None if it can."""
        if _is_standard(module) and not standard.only_computes(module) and module != "urllib":
            return "it needs the operating system, or the host's interpreter"
        return self._why_unloadable(module)

    def is_module(self, name: str) -> bool:
        """Whether it is one that the enclave can load."""
        return self._why_unloadable(name) is None

    def closure(self, modules: Iterable[str]) -> dict[str, Source]:
        """Those of them that can be loaded, and what they can come to import."""
        sources: dict[str, Source] = {}
        seen: set[str] = set()
        waiting = [part for module in modules for part in _with_parents(module)]
        while waiting:
            name = waiting.pop()
            if name in seen or not self.is_module(name):
                continue
            seen.add(name)
            waiting += standard.UNSEEN_IMPORTS.get(name, [])
            if name not in standard.NATIVE and isinstance(source := self._find(name), Source):
                sources[name] = source
                waiting += [] if source.is_standard else standard.FOR_PACKAGES
                waiting += self._needed_by(name, source)
                waiting += (it for it in self._imports[name].optional if _is_worth_having(it, name))
        return dict(sorted(sources.items()))

    def _why_unloadable(self, module: str) -> str | None:
        """Searches by breadth, so that the reason is a short one and few files are parsed."""
        reasons = {module: ""}
        waiting = [module]
        for name in waiting:
            if name in self._loadable:
                continue
            if isinstance(source := self._find(name), str):
                return f"it {reasons[name]}{source}"
            try:
                needed = self._needed_by(name, source)
            except SyntaxError, ValueError, OSError:
                return f"it {reasons[name]}cannot be read as Python {VERSION_TEXT}"
            for other in needed:
                if other not in reasons:
                    reasons[other] = f"{reasons[name]}imports `{other}`, which "
                    waiting.append(other)
        self._loadable.update(waiting)
        return None

    def _find(self, name: str) -> Source | str:
        """The module, or what is wrong with it."""
        if name not in self._found:
            self._found[name] = self._search(standard.ALIASES.get(name, name))
        return self._found[name]

    def _search(self, name: str) -> Source | str:
        parent, _, last = name.rpartition(".")
        is_standard = _is_standard(name)
        folders = (STANDARD_FOLDER,) if is_standard else self._folders
        if parent:
            if isinstance(package := self._find(parent), str):
                return package
            folders = package.folders
        for folder in folders:
            if (file := folder / last / "__init__.py").is_file():
                return Source(file, (file.parent,), is_standard)
            # A module that is compiled for speed often has its source beside it.
            if (file := folder / f"{last}.py").is_file():
                return Source(file, (), is_standard)
            if not is_standard and any(folder.glob(f"{last}.*so")):
                return "has native code"
        if portions := tuple(it / last for it in folders if (it / last).is_dir()):
            return Source(None, portions, is_standard=False)
        if is_standard:
            return TOO_NEW if parent else "has native code"
        return MISSING

    def _needed_by(self, name: str, source: Source) -> list[str]:
        if name not in self._imports:
            if source.file and not source.is_standard:
                self._read.add(source.file)
            text = source.file.read_bytes() if source.file else b""
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(text, feature_version=VERSION)
            self._imports[name] = scan(tree, name, is_package=bool(source.folders))
        imports = self._imports[name]
        named = (it for it in imports.named if it.partition(".")[0] not in standard.NATIVE)
        return [*imports.needed, *(it for it in named if self._is_there(it))]

    def _is_there(self, name: str) -> bool:
        package = self._find(name.rpartition(".")[0])
        return isinstance(package, Source) and self._find(name) not in (MISSING, TOO_NEW)


def scan(tree: ast.Module, name: str, is_package: bool) -> Imports:
    package = name.split(".")[: None if is_package else -1]
    found = Imports(_with_parents(name)[:-1], [], [])
    for statement, odds in _import_statements(tree.body, Odds.CERTAIN):
        modules, named = [alias.name for alias in statement.names], []
        if isinstance(statement, ast.ImportFrom):
            base = package[: len(package) + 1 - statement.level] if statement.level else []
            origin = ".".join(filter(None, [*base, statement.module]))
            modules, named = [origin], [f"{origin}.{it}" for it in modules if it != "*"]
        for module in filter(None, modules):
            is_own = module.partition(".")[0] == name.partition(".")[0]
            is_needed = odds is Odds.CERTAIN or (odds is Odds.LIKELY and is_own)
            (found.needed if is_needed else found.optional).extend(_with_parents(module))
            (found.named if is_needed else found.optional).extend(named)
    return found


class Odds(IntEnum):
    """Of an import's being needed. Under a test that is not about the system, a package is taken to
    need its own parts: numpy imports all of itself so."""

    SLIGHT = 0
    LIKELY = 1
    CERTAIN = 2


def _import_statements(
    nodes: Iterable[ast.AST], odds: Odds
) -> Iterator[tuple[ast.Import | ast.ImportFrom, Odds]]:
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield node, odds
        elif isinstance(node, ast.If) and NEVER_TRUE.fullmatch(ast.unparse(node.test)):
            yield from _import_statements(node.orelse, odds)
        elif isinstance(node, ast.stmt | ast.ExceptHandler | ast.match_case):
            yield from _import_statements(ast.iter_child_nodes(node), min(odds, _odds_in(node)))


def _odds_in(node: ast.AST) -> Odds:
    match node:
        case ast.ClassDef() | ast.With():
            suppresses = isinstance(node, ast.With) and "suppress" in ast.unparse(node.items[0])
            return Odds.SLIGHT if suppresses else Odds.CERTAIN
        case ast.Try(handlers=handlers) if all(type(it.body[-1]) is ast.Raise for it in handlers):
            return Odds.CERTAIN
        case ast.If(test) if not ABOUT_THE_SYSTEM.search(ast.unparse(test)):
            return Odds.LIKELY
    return Odds.SLIGHT


def _with_parents(module: str) -> list[str]:
    parts = module.split(".")
    return [".".join(parts[: count + 1]) for count in range(len(parts))]


def _is_standard(module: str) -> bool:
    top = module.partition(".")[0]
    return top in sys.stdlib_module_names or (STANDARD_FOLDER / f"{top}.py").exists()


def _is_worth_having(module: str, importer: str) -> bool:
    """The standard library's optional imports lead to all the rest of it."""
    if not _is_standard(importer) or module in standard.NATIVE | standard.WORTH_HAVING:
        return True
    return importer not in standard.SELF_SUFFICIENT and standard.only_computes(module)


@cache
def _read_index() -> dict[str, Imports]:
    index = json.loads(INDEX.read_bytes()) if INDEX.exists() else {}
    return {name: Imports(*lists) for name, lists in index.items()}


def write_index() -> None:
    INDEX.unlink(missing_ok=True)
    libraries = Libraries([])
    libraries.closure([*standard.COMPUTING, *standard.CODECS, "logging", "pathlib", "socket"])
    index = {name: [it.needed, it.named, it.optional] for name, it in libraries._imports.items()}
    INDEX.write_text(json.dumps(index, sort_keys=True))
